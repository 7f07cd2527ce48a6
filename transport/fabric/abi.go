package fabric

// These mirror libfabric's headers, as far as the last field that gorun uses. Each tag is the
// field's name in C, and a test compares every offset and constant with the real headers.

const (
	apiOldest = 1<<16 | 9
	apiNewest = 1<<16 | 17

	fiMsg        = 1 << 1
	fiRMA        = 1 << 2
	fiRead       = 1 << 8
	fiRecv       = 1 << 10
	fiSend       = 1 << 11
	fiRemoteRead = 1 << 12
	fiContext2   = 1 << 52
	fiContext    = 1 << 59

	fiMRLocal     = 1 << 2
	fiMRVirtAddr  = 1 << 4
	fiMRAllocated = 1 << 5
	fiMRProvKey   = 1 << 6
	fiMREndpoint  = 1 << 9

	fiSockaddrIn   = 2
	fiSockaddrIn6  = 3
	fiEPRDM        = 3
	fiThreadDomain = 3
	fiRMEnabled    = 2
	fiCQFormatMsg  = 2
	fiEnable       = 6
	fiEAgain       = 11
	fiEAvail       = 259

	fiAddrUnspec = ^uintptr(0)
	contextSize  = 64 // the provider's scratch space for one operation
)

type info struct {
	next          *info       `c:"next"`
	caps          uint64      `c:"caps"`
	mode          uint64      `c:"mode"`
	addressFormat uint32      `c:"addr_format"`
	sourceLength  int         `c:"src_addrlen"`
	_             int         `c:"dest_addrlen"`
	source        *byte       `c:"src_addr"`
	_             [4]uintptr  // dest_addr to rx_attr
	endpoint      *epAttr     `c:"ep_attr"`
	domain        *domainAttr `c:"domain_attr"`
	fabric        *fabricAttr `c:"fabric_attr"`
}

type epAttr struct {
	kind       int32 `c:"type"`
	_          [2]uint32
	maxMessage uint64 `c:"max_msg_size"`
}

type domainAttr struct {
	_         uintptr
	name      *byte `c:"name"`
	threading int32 `c:"threading"`
	_         [2]int32
	resources int32 `c:"resource_mgmt"`
	avType    int32 `c:"av_type"`
	mrMode    int32 `c:"mr_mode"`
}

type fabricAttr struct {
	_        [2]uintptr
	provider *byte `c:"prov_name"`
}

// fid begins every object.
type fid struct {
	_   [2]uintptr
	ops *fidOps `c:"ops"`
}

type fidOps struct {
	_       uintptr
	close   uintptr `c:"close"`
	bind    uintptr `c:"bind"`
	control uintptr `c:"control"`
}

type fidFabric struct {
	fid `c:"fid"`
	ops *fabricOps `c:"ops"`
}

type fabricOps struct {
	_      uintptr
	domain uintptr `c:"domain"`
}

type fidDomain struct {
	fid `c:"fid"`
	ops *domainOps `c:"ops"`
	mr  *mrOps     `c:"mr"`
}

type domainOps struct {
	_        uintptr
	openAV   uintptr `c:"av_open"`
	openCQ   uintptr `c:"cq_open"`
	endpoint uintptr `c:"endpoint"`
}

type mrOps struct {
	_        uintptr
	register uintptr `c:"reg"`
}

type fidMR struct {
	fid        `c:"fid"`
	descriptor uintptr `c:"mem_desc"`
	key        uint64  `c:"key"`
}

type avAttr struct {
	kind int32 `c:"type"`
	_    int32
	_    [4]uintptr
	_    uint64 `c:"flags"`
}

type fidAV struct {
	fid `c:"fid"`
	ops *avOps `c:"ops"`
}

type avOps struct {
	_      uintptr
	insert uintptr `c:"insert"`
}

type cqAttr struct {
	size   int `c:"size"`
	_      uint64
	format int32 `c:"format"`
	_      [3]int32
	_      uintptr `c:"wait_set"`
}

type fidCQ struct {
	fid `c:"fid"`
	ops *cqOps `c:"ops"`
}

type cqOps struct {
	_         uintptr
	read      uintptr `c:"read"`
	_         uintptr
	readError uintptr `c:"readerr"`
}

type cqEntry struct {
	context uintptr `c:"op_context"`
	_       uint64
	length  int `c:"len"`
}

type cqError struct {
	context uintptr `c:"op_context"`
	_       [6]uint64
	code    int32     `c:"err"`
	_       [8]uint64 // more than any version writes
}

type fidEP struct {
	fid `c:"fid"`
	_   uintptr
	cm  *cmOps  `c:"cm"`
	msg *msgOps `c:"msg"`
	rma *rmaOps `c:"rma"`
}

type cmOps struct {
	_       [2]uintptr
	getName uintptr `c:"getname"`
}

type msgOps struct {
	_       uintptr
	receive uintptr `c:"recv"`
	_       [2]uintptr
	send    uintptr `c:"send"`
}

type rmaOps struct {
	_    uintptr
	read uintptr `c:"read"`
}
