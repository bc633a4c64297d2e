package main

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

// pyzmqDetector sends the real V2 series, and then the real V1 chunk in a series of two frames.
const pyzmqDetector = `
import json, pathlib, sys, zmq
corpus = pathlib.Path(sys.argv[1])
context = zmq.Context()
socket = context.socket(zmq.PUSH)
socket.sndtimeo = 60_000
print("tcp://127.0.0.1:%d" % socket.bind_to_random_port("tcp://127.0.0.1"), flush=True)
def send(*parts):
    socket.send_multipart([json.dumps(p).encode() if isinstance(p, dict) else p for p in parts])
send(b"\xff garbage")
for name in "start", "image", "end", "image":
    send((corpus / "stream2" / (name + ".cbor")).read_bytes())
chunk = (corpus / "stream1" / "frame_sample").read_bytes()
send({"htype": "dheader-1.0", "series": 4, "header_detail": "basic"}, {"nimages": 2, "ntrigger": 1})
send({"htype": "dimage-1.0", "series": 4, "frame": 0, "hash": ""},
     {"htype": "dimage_d-1.0", "shape": [4148, 4362], "type": "uint16", "encoding": "bs16-lz4<", "size": len(chunk)},
     chunk, {"htype": "dconfig-1.0", "start_time": 0, "stop_time": 1, "real_time": 1})
send({"htype": "dseries_end-1.0", "series": 4})
socket.close(linger=-1)
context.term()
`

func TestRealStreamMessagesGiveTheManifestsResults(t *testing.T) {
	v2, v1 := detectorCorpus(t, "stream2/image.cbor"), detectorCorpus(t, "stream1/frame_sample")
	onEachBackend(t, func(t *testing.T, device string) {
		detector := startPython(t, "zmq", pyzmqDetector, filepath.Dir(filepath.Dir(v2.File)))
		detector.Scan()
		lines := launchBaton(t, "frames", detector.Text(), "--series", "2", "--json", "--checksum", "--device", device).
			ends(exitFailed, "runs with no mask", "1 stray, 1 malformed", "21517, from saturation_value", "99th percentile").lines()
		expectFrames(t, lines, []frameLine{v2.Expected.Cases[0].Frames[0], v1.Expected.Cases[0].Frames[0], {"status": "missing"}})
		expectFrames(t, lines, []frameLine{
			{"frame": 0.0, "series": 15614.0, "channel": "threshold_1", "device": device},
			{"frame": 0.0, "series": 4.0, "channel": "default"},
			{"frame": 1.0, "series": 4.0},
		})
	})
}

// unevenDetector sends series of V1 and of V2 back to back, of which one is aborted. A relay holds up each of the
// connections in turn, so that the others overtake it. It is the writer too, and says whether it got what it sent.
const unevenDetector = `
import json, random, signal, socket, struct, sys, threading, time, zmq
signal.alarm(60)
connections = int(sys.argv[1])
detector = zmq.Context().socket(zmq.PUSH)
handshakes = detector.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED)
port = detector.bind_to_random_port("tcp://127.0.0.1")
relay = socket.create_server(("127.0.0.1", 0))
print("tcp://127.0.0.1:%d" % relay.getsockname()[1], flush=True)
def copy(source, sink, delays):
    while data := source.recv(4096):
        time.sleep(delays.choice([0, 0, 0, 0.02]))
        sink.sendall(data)
for seed in range(connections):
    near, far = relay.accept()[0], socket.create_connection(("127.0.0.1", port))
    for ends in (near, far), (far, near):
        threading.Thread(target=copy, args=(*ends, random.Random(seed)), daemon=True).start()
    handshakes.recv_multipart()
def cbor(value):
    head = lambda kind, number: struct.pack(">BI", kind << 5 | 26, number)
    if isinstance(value, dict): return head(5, len(value)) + b"".join(cbor(k) + cbor(v) for k, v in value.items())
    if isinstance(value, tuple): return head(6, value[0]) + cbor(value[1])
    if isinstance(value, list): return head(4, len(value)) + b"".join(map(cbor, value))
    if isinstance(value, str): return head(3, len(value)) + value.encode()
    return head(2, len(value)) + value if isinstance(value, bytes) else head(0, value)
sent = []
for series, count in enumerate([20, 20, 7, 20], 1):
    v1 = lambda kind, **more: json.dumps({"htype": kind + "-1.0", "series": series, **more}).encode()
    v2 = lambda kind, **more: [cbor({"type": kind, "series_id": series, **more})]
    padding, frames = "x" * 50_000, [bytes([series * 20 + number]) * 4096 for number in range(count)]
    if series % 2:
        sent += [[v1("dheader"), b'{"nimages":20}', padding.encode()]]
        sent += [[v1("dimage", frame=n), b'{"shape":[64,64],"type":"uint8"}', f] for n, f in enumerate(frames)] + [[v1("dseries_end")]]
    else:
        sent += [v2("start", number_of_images=20, user_data=padding)]
        sent += [v2("image", image_id=n, data={"a": (40, [[64, 64], (64, f)])}) for n, f in enumerate(frames)] + [v2("end")]
for message in sent:
    detector.send_multipart(message)
writer = zmq.Context().socket(zmq.PULL)
writer.connect(sys.argv[2])
print([writer.recv_multipart() for _ in sent] == sent, flush=True)
`

func TestSeveralConnectionsGiveEveryFrameAndForwardInOrder(t *testing.T) {
	forward := freeLoopbackAddress(t)
	detector := startPython(t, "zmq", unevenDetector, "6", forward)
	detector.Scan()
	live := launchBaton(t, "frames", detector.Text(), "--connections", "6", "--forward", forward, "--series", "4", "--json", "--device", "cpu")
	if !detector.Scan() || detector.Text() != "True" {
		t.Errorf("the writer says %q of getting what was sent", detector.Text())
	}
	var want []frameLine
	for series, count := range []int{20, 20, 7, 20} {
		for number := range 20 {
			line := frameLine{"series": float64(series + 1), "frame": float64(number), "status": "missing"}
			if number < count {
				line["status"], line["max"] = "ok", float64(20*(series+1)+number)
			}
			want = append(want, line)
		}
	}
	expectFrames(t, live.ends(exitFailed, "67 ok", "13 missing").lines(), want)
}

func TestAReplayThroughAForwarderEqualsItsFile(t *testing.T) {
	master := smallDataSet(t)
	flags := []string{"--json", "--checksum", "--spots", "--device", "cpu"}
	fromFile := launchBaton(t, append([]string{"frames", master}, flags...)...).ends(exitDone).lines()
	looped := append(fromFile[:len(fromFile):len(fromFile)], fromFile[0])
	for _, line := range looped {
		delete(line, "frame")
	}

	replay := launchBaton(t, "replay", master, "--bind", "0", "--rate", "200", "--series", "2", "--count", fmt.Sprint(len(looped)))
	first := launchBaton(t, append([]string{"frames", replay.after("playing on "), "--series", "2", "--forward", "0", "--connections", "3"}, flags...)...)
	second := launchBaton(t, append([]string{"frames", first.after("forwarding on "), "--series", "2"}, flags...)...)
	expectFrames(t, first.ends(exitDone).lines(), append(looped, looped...))
	expectFrames(t, second.ends(exitDone).lines(), append(looped, looped...))
	replay.ends(exitDone, "series 2: sent")
}

func httpText(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestALiveRunIsServedAndItsInterruptionLeavesAReport(t *testing.T) {
	page := filepath.Join(t.TempDir(), "live.html")
	replay := launchBaton(t, "replay", smallDataSet(t), "--bind", "0", "--count", "3")
	live := launchBaton(t, "frames", replay.after("playing on "), "--json", "--device", "cpu", "--http", "0", "--report", page)
	url := live.after("the live report is at ")
	live.await("the metrics", func() bool { return strings.Contains(httpText(t, url+"/metrics"), `baton_frames_total{status="ok"} 3`) })
	live.await("the best frame", func() bool { return strings.Contains(httpText(t, url), `id="best"`) })
	live.interrupt()
	expectFrames(t, live.ends(exitInterrupted, " 3 ok").lines(), []frameLine{{"frame": 0.0}, {"frame": 1.0}, {"frame": 2.0}})
	expectInFile(t, page, `id="best"`, `id="spots"`)
}

func TestTheManualsSubscriberGetsEveryLine(t *testing.T) {
	master, address := smallDataSet(t), freeLoopbackAddress(t)
	// The example is run as it stands, but says when it has begun to connect.
	script := strings.Replace(manualScript(t, "streams.md"), "while True:", "print(flush=True)\nwhile True:", 1)
	reader := startPython(t, "zmq", "import signal; signal.alarm(60)\n"+script, address)
	reader.Scan()
	for _, line := range launchBaton(t, "frames", master, "--json", "--spots", "--device", "cpu", "--publish", address).ends(exitDone).lines() {
		if want := fmt.Sprint(line["frame"], " ok ", line["spots"]); !reader.Scan() || reader.Text() != want {
			t.Fatalf("the reader printed %q, want %q", reader.Text(), want)
		}
	}
}

func TestReplayedCorpusFilesGiveTheManifestsResults(t *testing.T) {
	for _, name := range []string{"eiger4m/bitshuffle.h5", "arina/test_00_master.h5", "frames/in16c_010001.cbf"} {
		entry := detectorCorpus(t, name)
		address := launchBaton(t, "replay", entry.File, "--bind", "0").after("playing on ")
		lines := launchBaton(t, "frames", address, "--series", "1", "--json", "--checksum", "--device", "cpu").ends(exitDone).lines()
		expectFrames(t, lines, entry.Expected.Cases[0].Frames)
	}
}

func TestFramesThatAReplayCannotReadAreMissing(t *testing.T) {
	replay := launchBaton(t, "replay", detectorCorpus(t, "masters_only/xrc_209_master.h5").File, "--bind", "0")
	launchBaton(t, "frames", replay.after("playing on "), "--series", "1", "--device", "cpu").ends(exitFailed, "240 missing")
	replay.ends(exitFailed, "xrc_209_000001.h5", "sent 0 of 240")
}

// mortalWriter is killed after ten messages. Its successor reads to the end of the series.
const mortalWriter = `
import os, signal, sys, zmq
def connect():
    socket = zmq.Context().socket(zmq.PULL)
    socket.connect(sys.argv[1])
    return socket
if os.fork() == 0:
    socket = connect()
    for _ in range(10):
        socket.recv()
    os.kill(os.getpid(), signal.SIGKILL)
os.wait()
signal.alarm(60)
socket = connect()
while b"\x64type\x63end" not in socket.recv():
    pass
`

func TestAWriterThatIsKilledFailsTheRun(t *testing.T) {
	replay := launchBaton(t, "replay", smallDataSet(t), "--bind", "0", "--rate", "100", "--count", "200")
	live := launchBaton(t, "frames", replay.after("playing on "), "--series", "1", "--forward", "0", "--device", "cpu")
	startPython(t, "zmq", mortalWriter, live.after("forwarding on "))
	live.ends(exitFailed, "200 ok", "went away at 2", "frames 0 to ", "may not have reached it")
}
