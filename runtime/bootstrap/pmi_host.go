package bootstrap

import (
	"cmp"
	"crypto/ecdh"
	"crypto/hpke"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"

	"github.com/gorun-mpi/gorun/internal/control"
)

// Under PMI there is no agent, so the lowest rank of each host leads it. The leader gets the job's
// secret from rank 0, and hands that and the host's memory file to the others over a local socket.

// share is the CPUs that a rank may use. Launchers bind ranks to equal or to disjoint sets.
type share struct {
	Set   string
	Count int
}

func ownShare() share {
	status, _ := os.ReadFile("/proc/self/status") // without it, all ranks have one set
	_, rest, _ := strings.Cut(string(status), "Cpus_allowed_list:")
	set, _, _ := strings.Cut(rest, "\n")
	return share{set, runtime.NumCPU()}
}

// briefing is the leader's answer to a share.
type briefing struct {
	Secret  [32]byte
	Crowded bool
}

func (j *pmiJob) lead(leaders []int, localRanks int) (err error) {
	if j.info.Memory, err = control.NewMemory(); err != nil {
		return err
	}
	listener, err := control.Listen("leader")
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := j.client.Put(pmiKey("socket", j.info.Rank), []byte(listener.Addr().String())); err != nil {
		return err
	}
	if err := j.shareSecret(leaders); err != nil {
		return err
	}

	var followers []*net.UnixConn
	shares := map[share]bool{ownShare(): true}
	for range localRanks - 1 {
		follower, err := control.Accept(listener)
		if err != nil {
			return err
		}
		defer follower.Close()
		var theirs share
		if err := cmp.Or(control.SendMemory(follower, j.info.Memory), json.NewDecoder(follower).Decode(&theirs)); err != nil {
			return fmt.Errorf("lost a rank of this host while starting: %w", err)
		}
		followers, shares[theirs] = append(followers, follower), true
	}
	cpus := 0
	for share := range shares {
		cpus += share.Count
	}
	j.info.Crowded = localRanks > cpus
	for _, follower := range followers {
		if err := json.NewEncoder(follower).Encode(briefing{j.info.Secret, j.info.Crowded}); err != nil {
			return err
		}
	}
	return nil
}

func (j *pmiJob) follow(leader int) error {
	if err := cmp.Or(j.client.Barrier(), j.client.Barrier()); err != nil { // those of shareSecret
		return err
	}
	address, err := j.client.Get(pmiKey("socket", leader))
	if err != nil {
		return err
	}
	socket, err := control.Dial(string(address))
	if err != nil {
		return fmt.Errorf("cannot reach rank %d on this host (containers must share the host's network): %w", leader, err)
	}
	defer socket.Close()
	if j.info.Memory, err = control.ReceiveMemory(socket); err != nil {
		return err
	}
	var answer briefing
	if err := cmp.Or(json.NewEncoder(socket).Encode(ownShare()), json.NewDecoder(socket).Decode(&answer)); err != nil {
		return fmt.Errorf("lost rank %d while starting: %w", leader, err)
	}
	j.info.Secret, j.info.Crowded = answer.Secret, answer.Crowded
	return nil
}

// shareSecret has rank 0 seal a new secret to each other leader's public key, in two barriers.
// Launchers send their store in the clear, and log it when asked to be verbose.
func (j *pmiJob) shareSecret(leaders []int) error {
	kem, kdf, cipher := hpke.DHKEM(ecdh.X25519()), hpke.HKDFSHA256(), hpke.AES256GCM()
	if rank := j.info.Rank; rank != 0 {
		private, err := kem.GenerateKey()
		if err != nil {
			return err
		}
		if err := j.client.Put(pmiKey("public", rank), private.PublicKey().Bytes()); err != nil {
			return err
		}
		if err := cmp.Or(j.client.Barrier(), j.client.Barrier()); err != nil {
			return err
		}
		sealed, err := j.client.Get(pmiKey("sealed", rank))
		if err != nil {
			return err
		}
		secret, err := hpke.Open(private, kdf, cipher, nil, sealed)
		copy(j.info.Secret[:], secret)
		return err
	}

	_, _ = rand.Read(j.info.Secret[:])
	if err := j.client.Barrier(); err != nil {
		return err
	}
	for _, leader := range leaders[1:] {
		encoded, err := j.client.Get(pmiKey("public", leader))
		if err != nil {
			return err
		}
		public, err := kem.NewPublicKey(encoded)
		if err != nil {
			return err
		}
		sealed, err := hpke.Seal(public, kdf, cipher, nil, j.info.Secret[:])
		if err != nil {
			return err
		}
		if err := j.client.Put(pmiKey("sealed", leader), sealed); err != nil {
			return err
		}
	}
	return j.client.Barrier()
}
