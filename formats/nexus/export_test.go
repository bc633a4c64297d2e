package nexus

import "time"

// AwaitTimer returns once no frame waits for a flush, or long after one was due.
func AwaitTimer(w *Writer) {
	for deadline := time.Now().Add(30 * flushAfter); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		w.mutex.Lock()
		w.await()
		waiting := len(w.tables.pending.rows)
		w.mutex.Unlock()
		if waiting == 0 {
			return
		}
	}
}
