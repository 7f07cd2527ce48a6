package fabric

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testenv"
)

func TestLayoutsMatchTheHeaders(t *testing.T) {
	compiler := testenv.Program(t, "cc")
	if _, err := os.Stat("/usr/include/rdma/fabric.h"); err != nil {
		testenv.Missing(t, "libfabric's headers are not installed")
	}
	source := "#include <stddef.h>\n"
	for _, header := range []string{"fabric", "fi_cm", "fi_domain", "fi_endpoint", "fi_errno", "fi_rma"} {
		source += "#include <rdma/" + header + ".h>\n"
	}
	require := func(format string, arguments ...any) {
		source += fmt.Sprintf("_Static_assert(%s, \"%[1]s\");\n", fmt.Sprintf(format, arguments...))
	}
	for name, mirror := range map[string]any{
		"fi_info": info{}, "fi_ep_attr": epAttr{}, "fi_domain_attr": domainAttr{}, "fi_fabric_attr": fabricAttr{},
		"fid": fid{}, "fi_ops": fidOps{}, "fid_fabric": fidFabric{}, "fi_ops_fabric": fabricOps{},
		"fid_domain": fidDomain{}, "fi_ops_domain": domainOps{}, "fi_ops_mr": mrOps{}, "fid_mr": fidMR{},
		"fi_av_attr": avAttr{}, "fid_av": fidAV{}, "fi_ops_av": avOps{},
		"fi_cq_attr": cqAttr{}, "fid_cq": fidCQ{}, "fi_ops_cq": cqOps{}, "fi_cq_msg_entry": cqEntry{}, "fi_cq_err_entry": cqError{},
		"fid_ep": fidEP{}, "fi_ops_cm": cmOps{}, "fi_ops_msg": msgOps{}, "fi_ops_rma": rmaOps{},
	} {
		layout := reflect.TypeOf(mirror)
		for field := range layout.Fields() {
			if member := field.Tag.Get("c"); member != "" {
				require("offsetof(struct %s, %s) == %d", name, member, field.Offset)
				require("sizeof(((struct %s *)0)->%s) == %d", name, member, field.Type.Size())
			} else if field.Name != "_" {
				t.Errorf("%s.%s has no name in C", layout.Name(), field.Name)
			}
		}
		switch mirror.(type) { // those that Go allocates
		case avAttr, cqAttr, cqEntry:
			require("sizeof(struct %s) == %d", name, layout.Size())
		case cqError:
			require("sizeof(struct %s) <= %d", name, layout.Size())
		}
	}
	for name, value := range map[string]uint64{
		"FI_VERSION(1, 9)": apiOldest, "FI_VERSION(1, 17)": apiNewest, "sizeof(struct fi_context2)": contextSize,
		"FI_MSG": fiMsg, "FI_RMA": fiRMA, "FI_READ": fiRead, "FI_RECV": fiRecv, "FI_SEND": fiSend, "FI_REMOTE_READ": fiRemoteRead,
		"FI_CONTEXT": fiContext, "FI_CONTEXT2": fiContext2, "FI_MR_LOCAL": fiMRLocal, "FI_MR_VIRT_ADDR": fiMRVirtAddr,
		"FI_MR_ALLOCATED": fiMRAllocated, "FI_MR_PROV_KEY": fiMRProvKey, "FI_MR_ENDPOINT": fiMREndpoint,
		"FI_SOCKADDR_IN": fiSockaddrIn, "FI_SOCKADDR_IN6": fiSockaddrIn6, "FI_EP_RDM": fiEPRDM, "FI_THREAD_DOMAIN": fiThreadDomain,
		"FI_RM_ENABLED": fiRMEnabled, "FI_CQ_FORMAT_MSG": fiCQFormatMsg, "FI_ENABLE": fiEnable,
		"FI_EAGAIN": fiEAgain, "FI_EAVAIL": fiEAvail, "FI_ADDR_UNSPEC": uint64(fiAddrUnspec),
	} {
		require("%s == %dULL", name, value)
	}
	compile := exec.Command(compiler, "-fsyntax-only", "-xc", "-")
	compile.Stdin = strings.NewReader(source)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
