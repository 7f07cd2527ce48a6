package value

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"
)

type sample struct {
	Name     string `msgpack:"name"`
	Small    int8
	Large    uint64
	Single   float32
	Floats   []float64
	Singles  []float32
	Counts   []int32
	Raw      []byte
	Grid     [2][2]int16
	ByNumber map[int][]string
	Next     *sample
	Flag     bool
}

func roundTrip[T any](t rapid.TB, v T) {
	t.Helper()
	data, err := encode(new(bytes.Buffer), v)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := decode[T](data); err != nil || !reflect.DeepEqual(got, v) {
		t.Fatalf("%#v came back as %#v, %v", v, got, err)
	}
}

func TestValuesComeBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { roundTrip(t, rapid.Make[sample]().Draw(t, "sample")) })

	type stamped struct {
		time.Time // its methods must not stand for the whole struct
		Reading   complex64
		cache     chan int `msgpack:"-"`
	}
	roundTrip(t, stamped{time.Unix(1e9, 5), 1 + 2i, nil})
	roundTrip(t, map[netip.Addr]*big.Int{netip.IPv6Loopback(): new(big.Int).Lsh(big.NewInt(1), 100), netip.IPv4Unspecified(): nil})
	roundTrip(t, [][]int{nil, {}, {math.MinInt64}})
	roundTrip(t, msgpack.RawMessage{0x91, 0x01})
	roundTrip[any](t, nil)
	roundTrip[any](t, map[string]any{"a": []any{int64(-1), uint64(math.MaxUint64), 0.5, "s", []byte{1}, nil, true, map[any]any{int64(1): "x"}}})
}

func TestTheFormatIsPlainMessagePack(t *testing.T) {
	type point struct {
		X    int `msgpack:"x"`
		Tail []float64
	}
	data, err := encode(new(bytes.Buffer), point{-1, []float64{1}})
	if want := "82" + "a178" + "ff" + "a45461696c" + "91cb3ff0000000000000"; err != nil || hex.EncodeToString(data) != want {
		t.Errorf("got %x, %v; want %s", data, err, want)
	}
}

func TestWhatCannotTravelIsRefused(t *testing.T) {
	type private struct{ Shown, hidden int }
	type twice struct {
		A int `msgpack:"B"`
		B int
	}
	ring := &sample{}
	ring.Next = &sample{Next: ring}
	selfish := []any{nil}
	selfish[0] = selfish
	for want, v := range map[string]any{
		"field hidden of value.private is unexported": map[string][]private{"inside": {{1, 2}}},
		"chan int has no meaning":                     []chan int{},
		"func() has no meaning":                       []any{1, func() {}},
		"interface error":                             struct{ Err error }{},
		`two fields named "B"`:                        twice{},
		"*value.sample contains itself":               ring,
		"[]interface {} contains itself":              selfish,
		"no room":                                     make([]struct{}, 1<<32),
	} {
		if _, err := encode(new(bytes.Buffer), v); !errors.Is(err, ErrEncode) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	type link struct{ Next *link }
	var chain *link
	for range maxDepth {
		chain = &link{chain}
	}
	roundTrip(t, chain)
	if _, err := encode(new(bytes.Buffer), &link{chain}); !errors.Is(err, errTooDeep) {
		t.Errorf("encoding gave %v", err)
	}
	var boxes any
	for range maxDepth + 2 {
		boxes = [1]any{boxes}
	}
	if _, err := encode(new(bytes.Buffer), boxes); !errors.Is(err, errTooDeep) {
		t.Errorf("encoding interfaces gave %v", err)
	}
	if _, err := decode[any]([]byte(strings.Repeat("\x91", 2*maxDepth))); !errors.Is(err, errTooDeep) {
		t.Errorf("decoding gave %v", err)
	}
}

func converted[T any](v any) string {
	data, err := encode(new(bytes.Buffer), v)
	if err != nil {
		return err.Error()
	}
	got, err := decode[T](data)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(got)
}

func TestOtherTypesLoseNothing(t *testing.T) {
	for _, c := range [][2]string{
		{converted[int](3.0), "3"},
		{converted[[]float64]([]any{0.5, 2, float32(4), math.MinInt64}), "[0.5 2 4 -9.223372036854776e+18]"},
		{converted[int](3.5), "3.5 does not fit in int"},
		{converted[int64](0x1p63), "does not fit in int64"},
		{converted[int8](300), "300 does not fit in int8"},
		{converted[uint](-1), "-1 does not fit in uint"},
		{converted[int64](uint64(1 << 63)), "9223372036854775808 does not fit in int64"},
		{converted[float64](1<<53 + 1), "9007199254740993 does not fit in float64"},
		{converted[float32](1e300), "1e+300 does not fit in float32"},
		{converted[[]int32]([]int{1, 1 << 31}), "2147483648 does not fit in int32"},
		{converted[[]int]([]uint64{1 << 63}), "9223372036854775808 does not fit in int"},
		{converted[sample](msgpack.RawMessage("\x82\xa4Flag\xc3\xa4Flag\xc2")), "got the field Flag twice"},
		{converted[int](nil), "got nil where int belongs"},
		{converted[[2]int]([]int{1, 2, 3}), "got 3 elements where [2]int belongs"},
		{converted[sample](map[string]int{"Extra": 1}), `value.sample has no field "Extra"`},
		{converted[sample](map[string]string{"Flag": "yes"}), "field Flag: got a string where bool belongs"},
		{converted[map[int]int](map[any]int{1: 1, 1.0: 2}), "got the key 1 twice"},
		{converted[any](map[[1]int]int{{1}: 1}), "[1] cannot be the key of a Go map"},
	} {
		if got, want := c[0], c[1]; got != want && !strings.HasSuffix(got, " "+want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBulkIntegersAreThoseOfTheLibrary(t *testing.T) {
	type slow []int64 // has no short cut
	var edges []int64
	for shift := range 64 {
		edges = append(edges, 1<<shift-1, 1<<shift, -1<<shift, -1<<shift-1)
	}
	quick, _ := encode(new(bytes.Buffer), edges)
	if plain, _ := encode(new(bytes.Buffer), slow(edges)); !bytes.Equal(quick, plain) {
		t.Errorf("got %x, want %x", quick, plain)
	}
	roundTrip(t, edges)
}

func TestAResultOutlivesItsMessage(t *testing.T) {
	data, _ := encode(new(bytes.Buffer), []any{[]byte("bytes"), "text"})
	got, err := decode[any](data)
	if clear(data); err != nil || fmt.Sprintf("%s", got) != "[bytes text]" {
		t.Errorf("got %q, %v", got, err)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	words, integers := map[string]int{}, make([]int, 1000)
	for i := range integers {
		words[fmt.Sprint("word", i)], integers[i] = i, i*i
	}
	benchmark(b, "floats", make([]float64, 1000))
	benchmark(b, "integers", integers)
	benchmark(b, "words", words)
	benchmark(b, "structs", make([]struct{ X, Y, Mass float64 }, 1000))
}

func benchmark[T any](b *testing.B, name string, v T) {
	b.Run(name, func(b *testing.B) {
		for output := new(bytes.Buffer); b.Loop(); output.Reset() {
			data, _ := encode(output, v)
			if _, err := decode[T](data); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run(name+"/library", func(b *testing.B) {
		for b.Loop() {
			data, _ := msgpack.Marshal(v)
			if err := msgpack.Unmarshal(data, new(T)); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// Whatever decodes must encode again, a short cut must change nothing, and nothing may panic.
func FuzzDecode(f *testing.F) {
	for _, v := range []any{sample{Floats: []float64{1}, Next: &sample{}}, []any{time.Unix(1, 1), "a", 1.5}, []int{1, -200, 70000}} {
		data, _ := encode(new(bytes.Buffer), v)
		f.Add(data)
	}
	f.Add([]byte("\xdd\xff\xff\xff\xff"))
	f.Add([]byte("\xc9\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		asSample, _ := decode[sample](data)
		asAny, _ := decode[any](data)
		type slow []int32
		quick, quickErr := decode[[]int32](data)
		if plain, err := decode[slow](data); !reflect.DeepEqual(slow(quick), plain) || (err == nil) != (quickErr == nil) {
			t.Errorf("got %v, %v; want %v, %v", quick, quickErr, plain, err)
		}
		if _, err := encode(new(bytes.Buffer), []any{asSample, asAny}); err != nil {
			t.Fatal(err)
		}
	})
}
