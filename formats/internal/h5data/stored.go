package h5data

// StoredBytes returns about how much of its files the image takes.
func (p *Plan) StoredBytes() (bytes int64) {
	for i := range p.pieces {
		if c := &p.pieces[i]; c.source != nil {
			bytes += int64(float64(c.chunk.Size) * float64(c.height*c.width) / float64(volume(c.source.chunk...)))
		}
	}
	return bytes
}

// Stored returns the compressed chunks that the image lies in, end to end, as far as they can be read.
func (p *Plan) Stored() (bytes []byte) {
	for i := range p.pieces {
		if c := &p.pieces[i]; c.source != nil && !c.unfiltered() {
			if chunk := make([]byte, c.chunk.Size); c.read(chunk, 0) == nil {
				bytes = append(bytes, chunk...)
			}
		}
	}
	return bytes
}
