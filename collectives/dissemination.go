package collectives

// disseminationBarrier returns once every rank has entered it.
//
// In each round a rank signals the one distance ahead and hears from the one distance behind.
// Cost: ceil(log2 p) rounds of empty messages, for any p.
func disseminationBarrier(t *Team) error {
	for distance := 1; distance < t.size; distance *= 2 {
		if err := t.exchange(t.ahead(distance), Buffer{}, t.behind(distance), Buffer{}); err != nil {
			return err
		}
	}
	return nil
}
