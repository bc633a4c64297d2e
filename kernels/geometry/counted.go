package geometry

// Counted returns where the photons of a ray from the sample are counted, if it meets the panel's plane.
// That may be off the panel. It is the inverse of [Rays.Entry], to a hundredth of the parallax or better.
func (r *Rays) Counted(ray Vector) (x, y float64, ok bool) {
	if r.way == NoParallax {
		return r.Meets(ray)
	}
	stretch := r.distance * r.distance / r.foot.Dot(ray)
	if !(stretch > 0) {
		return 0, 0, false
	}
	// The parallax changes so slowly that it is the same where photons enter and where they are counted.
	entry := ray.Scaled(stretch)
	return r.Meets(entry.Scaled(2).Plus(-1, r.entry(entry)))
}
