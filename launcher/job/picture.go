package job

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gorun-mpi/gorun/internal/control"
)

const (
	maxPictureLines = 40
	maxWaitsShown   = 4
	maxRangesShown  = 16
)

// group is ranks of one world of which the same can be said.
type group struct {
	text  string
	ranks []*process
}

// fold gathers ranks by their description, in order of first appearance.
func fold(ranks []*process, describe func(*process) string) (groups []*group) {
	byText := map[string]*group{}
	for _, p := range ranks {
		text := describe(p)
		key := p.world.String() + ":" + text
		if byText[key] == nil {
			byText[key] = &group{text: text}
			groups = append(groups, byText[key])
		}
		byText[key].ranks = append(byText[key].ranks, p)
	}
	return groups
}

// picture says what each rank is doing. Ranks that do the same, or the same to their neighbours, share a line.
func (j *job) picture(now wave) string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	plain := func(p *process) string { return j.describe(p, now[p.id], false) }
	relative := func(p *process) string { return j.describe(p, now[p.id], true) }

	shown := slices.DeleteFunc(slices.Clone(j.processes), func(p *process) bool { return p.world.number > 0 && p.exited && p.dead == "" })
	text := map[*process]string{}
	var unlike []*process
	for _, g := range fold(shown, plain) {
		for _, p := range g.ranks {
			text[p] = g.text
		}
		if len(g.ranks) == 1 {
			unlike = append(unlike, g.ranks[0])
		}
	}
	for _, g := range fold(unlike, relative) {
		if len(g.ranks) >= 3 {
			for _, p := range g.ranks {
				text[p] = g.text
			}
		}
	}
	var lines []string
	for _, g := range fold(shown, func(p *process) string { return text[p] }) {
		lines = append(lines, nameRanks(g.ranks)+": "+g.text)
	}
	return strings.Join(abridge(lines, maxPictureLines), "\n")
}

func abridge(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most], fmt.Sprintf("and %d more", len(items)-most))
}

func (j *job) describe(p *process, snapshot *control.Snapshot, relative bool) string {
	switch {
	case p.dead != "":
		return "dead"
	case p.exited:
		return "exited"
	case p.stage == left:
		return "finished, and still running"
	case p.stage == leaving:
		return "finished, and waiting for the other ranks"
	case p.stage == started:
		return "running, and not in the job yet"
	case !p.world.assembled():
		return "waiting for the other ranks to join"
	case snapshot == nil:
		return "not answering on " + p.host.Name + " (stopped, or starved of CPU)"
	case len(snapshot.Waits) == 0:
		return "running"
	}
	var waits []string
	for _, wait := range snapshot.Waits {
		waits = append(waits, j.describeWait(p, wait, relative))
	}
	slices.Sort(waits)
	return "waiting in " + strings.Join(abridge(slices.Compact(waits), maxWaitsShown), ", ")
}

func (j *job) describeWait(p *process, wait control.Wait, relative bool) string {
	text := wait.Call
	if before, number, after, ok := cutPeer(text); ok && wait.Peer >= 0 && wait.Peer < len(j.processes) {
		switch peer := j.processes[wait.Peer]; {
		case peer.world != p.world || peer.rank != number: // the call counts in another communicator
			text += " for " + peer.String()
		case relative:
			text = fmt.Sprintf("%srank%+d%s", before, peer.rank-p.rank, after)
		}
	}
	if wait.Where != "" {
		text += " at " + wait.Where
	}
	return text
}

// cutPeer splits a call such as "Recv(from 1, tag 7)" around its peer.
func cutPeer(call string) (before string, peer int, after string, ok bool) {
	for _, opening := range []string{"(from ", "(to "} {
		if name, rest, found := strings.Cut(call, opening); found {
			after = strings.TrimLeft(rest, "0123456789")
			peer, err := strconv.Atoi(strings.TrimSuffix(rest, after))
			return name + opening, peer, after, err == nil
		}
	}
	return "", 0, "", false
}

// nameRanks gives "rank 2" or "ranks 0-3, 7", for ranks in ascending order.
func nameRanks(ranks []*process) string {
	var names []string
	for _, g := range fold(ranks, func(*process) string { return "" }) {
		var ranges []string
		for rest := g.ranks; len(rest) > 0; {
			length := 1
			for length < len(rest) && rest[length].rank == rest[0].rank+length {
				length++
			}
			if ranges = append(ranges, strconv.Itoa(rest[0].rank)); length > 1 {
				ranges[len(ranges)-1] += "-" + strconv.Itoa(rest[length-1].rank)
			}
			rest = rest[length:]
		}
		noun := "rank "
		if len(g.ranks) > 1 {
			noun = "ranks "
		}
		names = append(names, noun+strings.Join(abridge(ranges, maxRangesShown), ", ")+g.ranks[0].world.String())
	}
	return strings.Join(names, " and ")
}

func whereRanksRun(w *world) string {
	var places []string
	for _, g := range fold(w.ranks, func(p *process) string { return p.host.Name }) {
		places = append(places, nameRanks(g.ranks)+" on "+g.text)
	}
	return strings.Join(places, "; ")
}
