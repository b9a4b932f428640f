package syncer

import "github.com/zonegate/zonegate/reconcile"

// PinsByTeam lists the pins that the last passes found, under the holders of their names. A pin is listed once for each provider.
func (o Overview) PinsByTeam() map[string][]reconcile.Pin {
	pins := map[string][]reconcile.Pin{}
	for _, view := range o.Views {
		if view.Plan == nil {
			continue
		}
		for _, pin := range view.Plan.Pins {
			team := view.Zone.Holder(pin.Name)
			pins[team] = append(pins[team], pin)
		}
	}
	return pins
}
