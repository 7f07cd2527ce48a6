package pmi

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	// A command must fit in 1024 bytes, with a store's name of 256 and a key of 64.
	pieceLength = 640
	maxPieces   = 1024
	continued   = "+" // ends every piece of a value but the last
	finished    = "."
)

// Put stores bytes under a key of up to 56 letters, digits and hyphens.
func (c *Client) Put(key string, value []byte) error {
	text := base64.RawURLEncoding.EncodeToString(value)
	if len(text) > pieceLength*maxPieces {
		return fmt.Errorf("%d bytes are too many for PMI", len(value))
	}
	for number, end := 0, continued; end == continued; number++ {
		piece := text[:min(len(text), pieceLength)]
		if text = text[len(piece):]; text == "" {
			end = finished
		}
		if _, err := c.call(fmt.Sprintf("put kvsname=%s key=%s.%d value=%s%s", c.store, key, number, piece, end), "put_result"); err != nil {
			return err
		}
	}
	return nil
}

// Get returns what a rank put before the last barrier.
func (c *Client) Get(key string) ([]byte, error) {
	var text strings.Builder
	for number := range maxPieces {
		piece, err := c.get(fmt.Sprintf("%s.%d", key, number))
		if err != nil {
			return nil, err
		}
		text.WriteString(strings.TrimRight(piece, continued+finished))
		if !strings.HasSuffix(piece, continued) {
			return base64.RawURLEncoding.DecodeString(text.String())
		}
	}
	return nil, fmt.Errorf("PMI's value for %s has no end", key)
}

func (c *Client) get(key string) (string, error) {
	reply, err := c.call(fmt.Sprintf("get kvsname=%s key=%s", c.store, key), "get_result")
	return reply["value"], err
}

// Hosts returns each rank's host, as a number.
func (c *Client) Hosts(size int) ([]int, error) {
	mapping, err := c.get("PMI_process_mapping")
	if err != nil {
		return nil, err
	}
	return parseMapping(mapping, size)
}

// parseMapping reads "(vector,(0,2,4),(2,1,1))": from host 0, two hosts with four ranks each, and
// from host 2, one with one. The pattern repeats until all ranks have a host.
func parseMapping(mapping string, size int) ([]int, error) {
	const block = `\((\d{1,7}),([1-9]\d{0,6}),([1-9]\d{0,6})\)`
	if !regexp.MustCompile(`^\(vector(,` + block + `)+\)$`).MatchString(mapping) {
		return nil, fmt.Errorf("the launcher does not say which ranks share a host (PMI_process_mapping is %.80q); start the job with gorun", mapping)
	}
	hosts := make([]int, 0, size)
	for _, numbers := range regexp.MustCompile(block).FindAllStringSubmatch(mapping, -1) {
		first, _ := strconv.Atoi(numbers[1]) // the pattern admits only numbers
		count, _ := strconv.Atoi(numbers[2])
		each, _ := strconv.Atoi(numbers[3])
		for i := 0; i < count*each && len(hosts) < size; i++ {
			hosts = append(hosts, first+i/each)
		}
	}
	for i := 0; len(hosts) < size; i++ {
		hosts = append(hosts, hosts[i])
	}
	return hosts, nil
}
