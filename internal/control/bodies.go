package control

import (
	"syscall"
	"time"

	"github.com/gorun-mpi/gorun/internal/settings"
)

// Protocol changes whenever a program built with an older gorun could misread this one.
const Protocol = 1

// bodies lists what a message may carry. A body's place here is its number on the wire, so new ones go last.
var bodies = []any{
	(*OK)(nil), (*Refusal)(nil), (*Join)(nil), (*Welcome)(nil),
	(*Publish)(nil), (*Lookup)(nil), (*Cards)(nil), (*Notice)(nil), (*Spawn)(nil), (*Spawned)(nil),
	(*Leave)(nil), (*Abort)(nil), (*Trace)(nil), (*Finished)(nil), (*Failed)(nil), (*Survey)(nil), (*Snapshot)(nil),
	(*Ping)(nil), (*Pong)(nil), (*Heartbeat)(nil), (*Prepare)(nil), (*Prepared)(nil), (*Ship)(nil), (*Start)(nil),
	(*Input)(nil), (*Signal)(nil), (*Stop)(nil), (*Finish)(nil), (*Output)(nil), (*Exited)(nil), (*Dropped)(nil),
	(*Discover)(nil), (*Discovered)(nil), (*Name)(nil),
}

// OK answers a call that has no result.
type OK struct{}

// Refusal answers a call that failed. Sent unasked by an agent, it ends the job.
type Refusal struct {
	Text   string
	Status int // for gorun to exit with
}

func (r *Refusal) Error() string { return r.Text }

// Join is a rank's first call. Its agent answers with a Welcome, and passes the Join on to gorun.
type Join struct{ Protocol, Process, PID int }

// Welcome tells a process its place in the job.
type Welcome struct {
	Taken bool // the place belongs to an ancestor of the caller, and nothing else here is set

	World             World
	Rank, LocalRank   int
	Program, Ancestor int
	HostName          string
	Crowded           bool
}

// World describes ranks that start together.
type World struct {
	First     int   // the process id of rank 0
	Hosts     []int // each rank's host
	Universe  int
	Networked bool
	Secret    [32]byte
	Greeting  []byte
	Settings  settings.Settings
}

// Publish is a rank's call with its card. Cards answer it when the whole world has called.
type Publish struct{ Card []byte }

// Lookup asks for the Cards of a process and its neighbours.
type Lookup struct{ Process int }

// Cards are what some processes have published.
type Cards struct{ Cards []Card }

// Card is what one process has published, and where it runs.
type Card struct {
	_msgpack      struct{} `msgpack:",as_array"` //nolint:unused // read by msgpack, to leave out the field names
	Process, Host int
	HostName      string
	Bytes         []byte
}

// Notice is a call to show the user a message.
type Notice struct{ Text string }

// Spawn is a call for a new world. Spawned answers it.
type Spawn struct {
	Programs []SpawnProgram
	Greeting []byte
}

// SpawnProgram is one program of a new world.
type SpawnProgram struct {
	Args  []string
	Ranks int
	Dir   string
	Host  string
	Env   []string
}

// Spawned gives the process ids of a new world.
type Spawned struct{ First, Size int }

// Leave is a rank's last call. It is answered when its whole world has left or died.
type Leave struct{}

// Abort is a call to end the job.
type Abort struct {
	Code   int
	Reason string
}

// Finished tells ranks which processes have called Leave.
type Finished struct{ Processes []int }

// Failed tells ranks that the job goes on without some processes.
type Failed struct {
	Processes []int
	Cause     string
}

// Survey asks a rank for a Snapshot, which it sends as a message of its own.
type Survey struct{ Wave uint64 }

// Ping is gorun's call to learn about a host. Pong answers it.
type Ping struct {
	KeepAlive bool // the stream crosses a network, so heartbeats begin
}

// Pong describes a host.
type Pong struct {
	CPUs  int
	Clock int64 // nanoseconds since 1970
}

// Heartbeat shows that the other end of a stream is alive.
type Heartbeat struct{}

// Discover is gorun's call for the devices that a rank with these extra variables would see.
type Discover struct{ Env []string }

// Discovered holds a host's inventory of devices, as MessagePack.
type Discovered struct{ Inventory []byte }

// Prepare is gorun's call to get a host ready for its share of a world. Prepared answers it.
type Prepare struct {
	World       World
	Host        int
	HostName    string
	Programs    []Program
	BindToCores bool
	RankEnv     map[int][]string // by rank, what it gets on top of all else
	Stdin       int              // the process that reads gorun's input, or -1
	Terminal    bool             // gorun's output is a terminal, so the ranks' should be
	Adopted     int              // the pid of a process that is running already and is this world's one rank, or 0
}

// Program is what some consecutive ranks of a world run.
type Program struct {
	Args   []string
	Path   string // where gorun found Args[0] on its own host, if it did
	Digest string // of the file at Path, if the host may use a copy
	Dir    string
	Env    []string // beyond the agent's own
	Ranks  int
}

// Prepared says that a host is ready for Start, unless it lacks a program.
type Prepared struct {
	Lacks   *Refusal // why it cannot find Program
	Program int
}

// Ship is gorun's call with the next piece of a program. An empty piece ends it.
type Ship struct {
	Digest, Name string
	Bytes        []byte
}

// Start tells an agent to run the world that it has prepared.
type Start struct{ First int }

// Input is gorun's call with the next piece of its input. An empty piece ends it.
type Input struct{ Bytes []byte }

// Signal is gorun's call to signal every rank of a host.
type Signal struct{ Signal syscall.Signal }

// Stop tells an agent to signal ranks, and to kill what is left of them after the grace time.
type Stop struct {
	Signal       syscall.Signal
	Grace        time.Duration
	First, Count int // the processes; a Count of 0 means all, and that the job is ending
}

// Finish is gorun's last call. It is answered when no process is left and all output has been taken.
type Finish struct{}

// Output is an agent's call with what a process wrote. It is answered once that has been printed.
type Output struct {
	Process int
	Stderr  bool
	Bytes   []byte
	Last    bool // the process has closed this stream
}

// Exited says how a process ended.
type Exited struct {
	Process  int
	Code     int
	Signal   syscall.Signal // 0 unless one killed it
	Cause    string         // the signal's name on its own host
	Prompted bool           // gorun may have brought this about
}

// Dropped says that a program went without leaving, while the script that ran it lives on.
type Dropped struct{ Process int }

// ExitStatus turns an abort code into an exit status, which is never that of success.
func ExitStatus(code int) int { return max(code&0xff, 1) }
