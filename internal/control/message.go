package control

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Values of Message.Process that name no one process.
const (
	Direct    = -1 // between the two ends of the stream
	EveryRank = -2 // for each rank of the host that has joined and not left
)

// Message is one unit of the protocol. On the wire it is a 4-byte length, then MessagePack values.
type Message struct {
	Process int    // the rank that an agent passes it to or from
	Call    uint64 // not 0 if the sender waits for an answer
	Answers uint64 // the Call that this answers, or 0
	Body    any    // a pointer to one of this package's bodies
}

const (
	maxMessage = 64 << 20
	maxDepth   = 16
	lengthSize = 4
)

func encode(message Message) ([]byte, error) {
	kind := slices.IndexFunc(bodies, func(body any) bool { return reflect.TypeOf(body) == reflect.TypeOf(message.Body) })
	if kind < 0 {
		return nil, fmt.Errorf("%T is not a control message", message.Body)
	}
	buffer := bytes.NewBuffer(make([]byte, lengthSize, 128))
	err := msgpack.NewEncoder(buffer).EncodeMulti(kind, message.Process, message.Call, message.Answers, message.Body)
	if err != nil {
		return nil, err
	}
	frame := buffer.Bytes()
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-lengthSize))
	return frame, checkLength(len(frame) - lengthSize)
}

func checkLength(length int) error {
	if length > maxMessage {
		return fmt.Errorf("a control message of %d bytes is over the limit of %d", length, maxMessage)
	}
	return nil
}

func readMessage(stream io.Reader) (Message, error) {
	var prefix [lengthSize]byte
	if _, err := io.ReadFull(stream, prefix[:]); err != nil {
		return Message{}, err
	}
	length := int(binary.BigEndian.Uint32(prefix[:]))
	if err := checkLength(length); err != nil {
		return Message{}, err
	}
	frame := make([]byte, length)
	if _, err := io.ReadFull(stream, frame); err != nil {
		return Message{}, err
	}
	message, err := decode(frame)
	if err != nil {
		return Message{}, fmt.Errorf("malformed control message: %w", err)
	}
	return message, nil
}

func decode(frame []byte) (message Message, err error) {
	// msgpack allocates and recurses as deep as its input claims, so the claims are checked first.
	reader := bytes.NewReader(frame)
	decoder := msgpack.NewDecoder(reader)
	for reader.Len() > 0 {
		if err := checkValue(decoder, reader, maxDepth); err != nil {
			return message, err
		}
	}

	reader.Reset(frame)
	var kind int
	if err := decoder.DecodeMulti(&kind, &message.Process, &message.Call, &message.Answers); err != nil {
		return message, err
	}
	if kind < 0 || kind >= len(bodies) {
		return message, fmt.Errorf("unknown kind %d", kind)
	}
	message.Body = reflect.New(reflect.TypeOf(bodies[kind]).Elem()).Interface()
	return message, decoder.Decode(message.Body)
}

// checkValue skips one value, and fails unless all that it claims to hold is there.
func checkValue(decoder *msgpack.Decoder, reader *bytes.Reader, depth int) error {
	code, err := decoder.PeekCode()
	var parts int
	switch {
	case err != nil:
	case depth == 0:
		err = errors.New("nested too deeply")
	case msgpcode.IsExt(code):
		err = errors.New("unexpected extension")
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		length, err := decoder.DecodeBytesLen()
		if err != nil || length > reader.Len() {
			return io.ErrUnexpectedEOF
		}
		_, err = reader.Seek(int64(length), io.SeekCurrent)
		return err
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		parts, err = decoder.DecodeArrayLen()
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		parts, err = decoder.DecodeMapLen()
		parts *= 2
	default:
		err = decoder.Skip()
	}
	for ; err == nil && parts > 0; parts-- {
		err = checkValue(decoder, reader, depth-1)
	}
	return err
}
