package fake

import (
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"slices"

	"drover/test/harness"
)

// AWSFrame writes one frame of an event stream, without AWS's library. headers holds names and values in turn.
func AWSFrame(payload string, headers ...string) []byte {
	const stringType, overhead = 7, 16
	var head []byte
	for pair := range slices.Chunk(headers, 2) {
		head = append(append(head, byte(len(pair[0]))), pair[0]...)
		head = append(binary.BigEndian.AppendUint16(append(head, stringType), uint16(len(pair[1]))), pair[1]...)
	}
	number := binary.BigEndian.AppendUint32
	frame := number(number(nil, uint32(len(head)+len(payload)+overhead)), uint32(len(head)))
	frame = slices.Concat(number(frame, crc32.ChecksumIEEE(frame)), head, []byte(payload))
	return number(frame, crc32.ChecksumIEEE(frame))
}

// AWSEvent is the frame of an event.
func AWSEvent(name, payload string) []byte {
	return AWSFrame(payload, ":event-type", name, ":content-type", "application/json", ":message-type", "event")
}

// AWSChunk is the frame in which InvokeModel sends a model's own event.
func AWSChunk(event string) []byte {
	return AWSEvent("chunk", encode(object{"bytes": []byte(event), "p": "abcdefgh"}))
}

// AWSException is the frame of a failure inside a 200.
func AWSException(name, message string) []byte {
	return AWSFrame(encode(object{"message": message}), ":exception-type", name, ":content-type", "application/json", ":message-type", "exception")
}

// AWSStream answers with frames.
func AWSStream(frames ...[]byte) harness.Answer {
	return func(w http.ResponseWriter, _ *harness.Seen) {
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		for _, frame := range frames {
			_, _ = w.Write(frame)
			w.(http.Flusher).Flush()
		}
	}
}

// AWSError refuses a request as AWS's services do.
func AWSError(status int, name, message string) harness.Answer {
	return harness.JSON(status, encode(object{"message": message}), "X-Amzn-Errortype", name+":http://internal.amazon.com/coral/com.amazon.bedrock/")
}
