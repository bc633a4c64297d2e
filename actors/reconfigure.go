package actors

import (
	"reflect"

	"github.com/pixelbaton/baton/internal/protocol"
	"github.com/pixelbaton/baton/modules"
)

// A configuration is one version of a pipeline's graph.
type configuration struct {
	graph    *modules.Graph
	settings any
	version  int
}

// reconfigure has the planner try a new graph on the latest input of each job.
func (p *pipeline) reconfigure(m *protocol.Reconfigure) {
	var trials []func() error
	for _, j := range p.jobs {
		if latest := j.latest; j.hasLatest && !j.Fixed {
			trials = append(trials, func() error {
				s, err := j.newSetup(configuration{graph: m.Graph})
				if err == nil {
					_, _, err = s.binder.Bind(&latest, nil)
				}
				return err
			})
		}
	}
	p.ask(func() error {
		for _, try := range trials {
			if err := try(); err != nil {
				return err
			}
		}
		return nil
	}, func(err error) { p.decide(m, err) })
}

// decide ends a proposal. The runs under way keep the settings that they began with.
func (p *pipeline) decide(m *protocol.Reconfigure, err error) {
	next := configuration{m.Graph, m.Settings, p.reconfigured.version + 1}
	setups := make([]*setup, len(p.jobs))
	for i, j := range p.jobs {
		if err == nil && j.killed == nil && !j.Fixed {
			setups[i], err = j.newSetup(next)
		}
	}
	if err == nil {
		p.reconfigured = next
		for i, j := range p.jobs {
			if setups[i] != nil {
				p.leaveSetup(j.setup)
				j.setup = setups[i]
			}
		}
	}
	p.out.Send(m.ReplyTo, &protocol.Reconfigured{Version: p.reconfigured.version, Err: err})
}

// withSettings returns an ordered module's successor with the fields that differ between its old
// settings and its new ones, so that its state goes on. One of another type than those starts anew.
func withSettings(successor, old, settings modules.Module) modules.Module {
	if reflect.DeepEqual(old, settings) {
		return successor
	}
	kind := reflect.TypeOf(settings)
	if reflect.TypeOf(successor) != kind || reflect.Indirect(reflect.ValueOf(settings)).Kind() != reflect.Struct {
		return settings
	}
	merged, before, after := addressable(successor), addressable(old), addressable(settings)
	for i := range merged.NumField() {
		if !reflect.DeepEqual(fieldOf(before, i).Interface(), fieldOf(after, i).Interface()) {
			fieldOf(merged, i).Set(fieldOf(after, i))
		}
	}
	if kind.Kind() == reflect.Pointer {
		merged = merged.Addr()
	}
	return merged.Interface().(modules.Module)
}

// addressable returns a copy of a module's struct.
func addressable(module modules.Module) reflect.Value {
	value := reflect.Indirect(reflect.ValueOf(module))
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	return copied
}

// fieldOf reaches unexported fields too, as settings may lie in them.
func fieldOf(structure reflect.Value, i int) reflect.Value {
	field := structure.Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}
