package options

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// ownName returns gorun's name for a flag of Open MPI's mpirun or MPICH's mpiexec.
func ownName(name string) string {
	switch name {
	case "n", "c":
		return "np"
	case "H", "hosts":
		return "host"
	case "f", "machinefile":
		return "hostfile"
	case "N", "npernode", "perhost":
		return "ppn"
	case "x":
		return "export"
	case "wd":
		return "wdir"
	case "l", "prepend-rank":
		return "tag-output"
	case "launcher-exec":
		return "ssh"
	case "v", "display-map", "report-bindings":
		return "verbose"
	case "h":
		return "help"
	case "V":
		return "version"
	}
	return name
}

// foreignFlag returns how many values a flag of another launcher takes and what to do with them,
// if gorun has no flag of the same shape.
func (p *parser) foreignFlag(name string) (values int, obey func(values []string) error) {
	switch name {
	case "oversubscribe", "allow-run-as-root", "use-hwthread-cpus", "quiet", "q":
		return 0, func([]string) error { return nil } // gorun does so anyway
	case "pernode":
		return 0, func([]string) error { p.perHost = 1; return nil }
	case "bynode", "byslot":
		return 0, func([]string) error { p.mapBy = strings.TrimPrefix(name, "by"); return nil }
	case "output":
		return 1, func(form []string) error {
			if p.Spec.TagOutput = strings.EqualFold(form[0], "tag"); !p.Spec.TagOutput {
				return errors.New("only `--output tag` is known")
			}
			return nil
		}
	case "genvall", "envall":
		return 0, func([]string) error { p.sharedEnv = slices.Concat(portableEnvironment(), p.sharedEnv); return nil }
	case "genv":
		return 2, func(pair []string) error { return p.addVariable(&p.sharedEnv, strings.Join(pair, "=")) }
	case "env":
		return 2, func(pair []string) error { return p.addVariable(&p.program.Env, strings.Join(pair, "=")) }
	case "genvlist", "envlist":
		return 1, func(list []string) error {
			for name := range strings.SplitSeq(list[0], ",") {
				if err := p.export(name); err != nil {
					return err
				}
			}
			return nil
		}
	case "mca", "gmca", "prtemca", "pmixmca":
		return 2, func(pair []string) error {
			p.Warnings = append(p.Warnings, fmt.Sprintf("--%s %s is a setting of Open MPI's, and is ignored", name, pair[0]))
			return nil
		}
	}
	return 0, nil
}

// bindTo also knows Open MPI's other units, and its qualifiers such as ":overload-allowed".
func (p *parser) bindTo(text string) error {
	switch unit, _, _ := strings.Cut(strings.ToLower(text), ":"); unit {
	case "socket", "package", "numa":
		p.Warnings = append(p.Warnings, fmt.Sprintf("--bind-to %s is ignored; gorun binds ranks to cores or not at all", unit))
		return nil
	case "hwthread":
		return p.bindTo("core")
	default:
		return either("none", "core", &p.Spec.BindToCores)(unit)
	}
}

// readFlags obeys the flags before a program, and returns the rest. pflag's own loop would not do:
// mpirun takes one dash or two before any name, and some of its flags have two values.
func (p *parser) readFlags(flags *pflag.FlagSet, args []string) (rest []string, err error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if args[0] == "--" {
			return args[1:], nil
		}
		typed, attached, hasValue := cutValue(args[0])
		if args = args[1:]; hasValue {
			args = slices.Concat([]string{attached}, args)
		}
		name := ownName(strings.TrimPrefix(typed[1:], "-"))
		wanted, obey := p.foreignFlag(name)
		if flag := flags.Lookup(name); flag != nil && (hasValue || flag.NoOptDefVal == "") {
			wanted, obey = 1, func(values []string) error { return flag.Value.Set(values[0]) }
		} else if flag != nil {
			obey = func([]string) error { return flag.Value.Set(flag.NoOptDefVal) }
		}
		if strings.HasSuffix(name, "env") && len(args) > 0 && strings.Contains(args[0], "=") {
			wanted = 1 // -genv NAME=VALUE
		}
		switch {
		case obey == nil:
			return nil, fmt.Errorf("unknown flag %s; `gorun --help` lists the flags", typed)
		case hasValue && wanted == 0:
			return nil, fmt.Errorf("%s takes no value", typed)
		case len(args) < wanted:
			return nil, fmt.Errorf("%s needs a value", typed)
		}
		if err := obey(args[:wanted]); err != nil {
			return nil, fmt.Errorf("%s %s: %w", typed, strings.Join(args[:wanted], " "), err)
		}
		args = args[wanted:]
	}
	return args, nil
}

// cutValue splits "--np=4" and "-n4".
func cutValue(arg string) (flag, value string, found bool) {
	if flag = strings.TrimRight(arg, "0123456789"); flag != arg && (flag == "-n" || flag == "-np") {
		return flag, arg[len(flag):], true
	}
	return strings.Cut(arg, "=")
}

// portableEnvironment is gorun's variables, less those that describe its host, login or scheduler task.
func portableEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return slices.ContainsFunc([]string{
			"HOSTNAME=", "HOST=", "DISPLAY=", "TMPDIR=", "XDG_", "SSH_", "SLURM", "PMI", "GORUN_",
			"CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=",
		}, func(prefix string) bool { return strings.HasPrefix(setting, prefix) })
	})
}
