package main

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// startDetector runs a script that has a Detector named d, in a new folder. Each step lets it run to its next pause().
func startDetector(t *testing.T, script string) (address string, step func()) {
	t.Helper()
	keepFixtures(t, "import zmq")
	step = filetest.Writer(t, keepPrelude+"d = Detector()\n"+script+"\npause()")
	return string(contentOf(t, "address")), step
}

func TestEachSeriesOfAStreamHasAMaster(t *testing.T) {
	for name, stems := range map[string]string{
		"k/s{series}_master.h5": `"s7", "s8", "s7_part2", "s9"`,
		"k/s_master.h5":         `"s", "s_series8", "s_part2", "s_series9"`,
	} {
		t.Run(name, func(t *testing.T) {
			address, step := startDetector(t, `
for i, (series, pattern, dtype) in enumerate([(7, "x.x", "u2"), (8, ".x", "u4"), (7, "xx", "u2"), (9, "..", "u1")]):
    np.save(f"{i}.npy", shots(pattern, dtype))
    d.play(series, np.load(f"{i}.npy"))`)
			live := framesLine(t, address+" --series 4 --checksum --bins 9 --force --keep "+name)
			step()
			live.ends(exitDone, "5 of 9 frames").expectFates("OoOoOOOoo")
			inPython(t, "stems = "+stems+`
same(len(glob.glob("k/*_master.h5")), 4)
for i, rows in enumerate([[0, 2], [1], [0, 1], []]):
    name, frames = f"k/{stems[i]}_master.h5", np.load(f"{i}.npy")
    same(column(name, "frames/frame"), rows)
    same(chunks(name), [bitshuffle(frames[row]) for row in rows])
`)
			masters := ""
			for _, stem := range strings.Split(stems, ", ")[:3] {
				masters += " k/" + strings.Trim(stem, `"`) + "_master.h5"
			}
			expectSameResults(t, framesLine(t, "--spots --checksum --bins 9"+masters).ends(exitDone).lines(), keptLines(live.lines()))
		})
	}
}

func TestEachChannelOfAStreamHasAMaster(t *testing.T) {
	address, step := startDetector(t, `
low, high = shots("xx."), shots(".xx")
np.save("low.npy", low), np.save("high.npy", high)
def grid(tag, content): return 40, [[H, W], (tag, content)]
masks = {name: grid(70, np.eye(H, W, i, "u4").tobytes()) for i, name in enumerate(["low", "high"])}
for series in 1, 2:
    d.send(cbor(dict(type="start", series_id=series, channels=["low", "high"], number_of_images=3, image_size_x=W, image_size_y=H, pixel_mask=masks)))
    for i in range(3):
        data = dict(low=grid(69, (56500, ["bslz4", 2, bitshuffle(low[i])])), high=grid(69, high[i].tobytes()))
        d.send(cbor(dict(type="image", series_id=series, image_id=i, data=data)))
    d.send(cbor(dict(type="end", series_id=series)))`)
	live := framesLine(t, address+" --series 2 --keep k/s_master.h5")
	step()
	live.ends(exitDone).expectFates("OoOOoOOoOOoO")
	inPython(t, `
same(len(glob.glob("k/*_master.h5")), 4)
for stem in "k/s", "k/s_series2":
    for i, (name, channel) in enumerate([(stem + "_master.h5", "low"), (stem + "_high_master.h5", "high")]):
        holds(name, np.load(channel + ".npy"), [i, i + 1])
        same(column(name, "instrument/detector/pixel_mask"), np.eye(H, W, i))
`)
}

func TestAStreamsLostAndDamagedFramesAreMarked(t *testing.T) {
	address, step := startDetector(t, `
frames = shots("x...x")
open("cut", "wb").write(bitshuffle(frames[1])[:-9])
d.start(1, 6)
d.image(0, frames[0]), d.image(1, frames[1], open("cut", "rb").read()), d.image(3, frames[3]), d.image(4, frames[4])
d.end()`)
	live := framesLine(t, address+" --series 1 --keep k_master.h5")
	step()
	live.ends(exitFailed).expectFates("ODmoOm")
	framesLine(t, "k_master.h5").ends(exitFailed).expectFates("odo")
	inPython(t, `
same(chunks("k_master.h5")[1], open("cut", "rb").read())
same(column("k_master.h5", "missing/frame"), [2, 5])
same(column("k_master.h5", "missing/series"), ["1", "1"])
`)
}

func TestFramesThatTheBacklogHasNoRoomForAreKept(t *testing.T) {
	const count = 300
	address, step := startDetector(t, fmt.Sprintf(`
np.save("frames.npy", shots("x" * %d))
frames = np.load("frames.npy")
made = [bitshuffle(frame) for frame in frames]
d.start(1, len(frames))
for number, chunk in enumerate(made):
    d.image(number, frames[number], chunk)
d.end()`, count))
	live := framesLine(t, address+" --series 1 --forward 0 --backlog 4kB --keep k/a_master.h5")
	writer := framesLine(t, live.after("forwarding on ")+" --series 1 --checksum")
	step()
	want := writer.ends(exitDone).lines()
	live.status()
	if kept := keptLines(live.lines()); len(kept) != count {
		t.Errorf("%d frames of %d are kept\n%s", len(kept), count, &live.stderr)
	}
	checkFolder(t, "k", "a.geom", "a.lst", "a_data_000001.h5", "a_master.h5")
	expectSameResults(t, framesLine(t, "k --checksum").ends(exitDone).lines(), want)
	inPython(t, `
frames, name = np.load("frames.npy"), "k/a_master.h5"
holds(name, frames, range(len(frames)))
same(column(name, "frames/kept_as"), ["chosen" if status == "ok" else "unjudged" for status in column(name, "frames/status")])
`)
}

func TestAStreamsSumsAreKeptOrElseTheirFrames(t *testing.T) {
	address, step := startDetector(t, `
frames = shots("x" * 200)
np.save("frames.npy", frames)
made = [bitshuffle(frame) for frame in frames]
d.start(1, len(frames))
for number, chunk in enumerate(made):
    d.image(number, frames[number], chunk)
d.end()`)
	live := framesLine(t, address+" --series 1 --sum 3 --saturation 999 --forward 0 --backlog 8kB --keep k_master.h5")
	writer := framesLine(t, live.after("forwarding on ")+" --series 1")
	step()
	writer.ends(exitDone)
	live.status()
	if kept := keptLines(live.lines()); len(kept) != 67 {
		t.Errorf("%d sums of 67 are kept\n%s", len(kept), &live.stderr)
	}
	inPython(t, `
frames, firsts = np.load("frames.npy"), column("k_master.h5", "frames/frame")
same(list(pixels("k_master.h5")), [frames[first : first + 3].sum(axis=0) for first in firsts])
if others := [number for number in range(200) if number - number % 3 not in firsts]:
    holds("k_unsummed_master.h5", frames, others)
`)
}

func TestAMasterIsReadDuringItsRun(t *testing.T) {
	address, step := startDetector(t, `
frames = shots(".xx.xx")
np.save("frames.npy", frames)
d.start(1, 6)
for number, frame in enumerate(frames):
    d.image(number, frame)
    if number in (0, 2):
        pause()
d.end()`)
	const analysis = " --spots --checksum --bins 9"
	live := framesLine(t, address+analysis+" --keep k_master.h5")
	step()
	live.awaitLines(1)
	inPython(t, `same(len(h5py.File("k_master.h5")[DATA]), 0)`)
	early := framesLine(t, "k_master.h5 --follow --follow-timeout 1h"+analysis)

	step()
	live.awaitLines(3)
	inPython(t, `
same(len(h5py.File("k_master.h5")[DATA]), 2)
holds("k_master.h5", np.load("frames.npy"), [1, 2])`)
	expectSameResults(t, framesLine(t, "k_master.h5"+analysis).ends(exitDone).lines(), keptLines(live.lines()))
	late := framesLine(t, "k_master.h5 --follow --follow-timeout 1h"+analysis)
	late.awaitLines(2)

	step()
	live.awaitLines(6)
	// The end of the series ends its followers, while the run waits for another.
	for _, follower := range []*launch{early, late} {
		expectSameResults(t, follower.ends(exitDone).lines(), keptLines(live.lines()))
	}
	live.interrupt()
	live.ends(exitInterrupted, "4 of 6 frames")
}

func TestCtrlCKeepsWhatAStreamHasReceived(t *testing.T) {
	// Frames 3 and 4 wait for frame 2, which never comes. The writer behind the run shows that they have arrived.
	address, step := startDetector(t, `
frames = shots("xxxxx")
np.save("frames.npy", frames)
d.start(1, 100)
for number in 0, 1, 3, 4:
    d.image(number, frames[number])`)
	live := framesLine(t, address+" --forward 0 --keep k_master.h5")
	writer := startPython(t, "zmq", `
import sys, zmq
socket = zmq.Context().socket(zmq.PULL)
socket.connect(sys.argv[1])
print(len([socket.recv_multipart() for _ in range(5)]))`, live.after("forwarding on "))
	step()
	writer.Scan()
	live.interrupt()
	if kept := numbersOf(keptLines(live.ends(exitInterrupted).lines())); kept != "[0,1,3,4]" {
		t.Errorf("the frames %s are kept", kept)
	}
	inPython(t, `
holds("k_master.h5", np.load("frames.npy"), [0, 1, 3, 4])
assert column("k_master.h5", "end_time")
`)
}

func TestAClosedStdoutStopsAStreamAndLosesNothingThatItReceived(t *testing.T) {
	// Frames 2 and 3 wait for frame 1, so they have been received when frame 0 gets its line.
	address, step := startDetector(t, `
frames = shots("xxxxx")
np.save("frames.npy", frames)
d.start(1, 100)
for number in 2, 3, 0:
    d.image(number, frames[number])
`)
	reader, stdout := io.Pipe()
	mustSucceed(t, reader.CloseWithError(syscall.EPIPE))
	statuses := make(chan int)
	go func() {
		statuses <- run(&environment{ctx: t.Context(), stdout: stdout, stderr: io.Discard}, strings.Fields("frames --device cpu --keep k_master.h5 "+address))
	}()
	step()
	if status := <-statuses; status != exitClosedPipe {
		t.Errorf("the exit status is %d", status)
	}
	inPython(t, `holds("k_master.h5", np.load("frames.npy"), [0, 2, 3])`)
}

func TestAStreamsStrayMessagesAreKeptAsTheyCame(t *testing.T) {
	address, step := startDetector(t, `
frames = shots("xxx")
np.save("frames.npy", frames)
d.send(b"\xff", b"no message")
d.series = 6
d.image(40, frames[0])  # of a series that began before
d.start(7, 2)
for number, frame in (0, 1), (0, 2), (1, 1):
    d.image(number, frames[frame])
d.end()`)
	live := framesLine(t, address+" --series 1 --keep k/k_master.h5")
	step()
	live.ends(exitDone, "are kept in k/strays_").expectFates("OO")
	inPython(t, `
(name,) = glob.glob("k/strays_*.cbor")
kept, frames = open(name, "rb").read(), np.load("frames.npy")
assert kept.startswith(b"\xa1\x6cbaton_strays\x01" + b"\x82\x41\xff\x4ano message" + b"\x84")
same([kept.count(bitshuffle(frame)) for frame in frames], [1, 0, 1])
`)
}
