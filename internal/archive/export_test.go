package archive

import "context"

// RemoveFragmentsNow does not wait for them to age, as Sweep does.
func (a *Archive) RemoveFragmentsNow(ctx context.Context) error {
	return a.buckets.removeFragments(ctx, 0)
}
