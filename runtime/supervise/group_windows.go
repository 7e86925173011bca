package supervise

import (
	"cmp"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/bundlec/bundlec/ir/disk"
)

// jobGroup is a job object, whose processes Windows kills when its handle closes.
type jobGroup struct {
	job   windows.Handle
	child *exec.Cmd
}

func startGroup(cmd *exec.Cmd, _ *Launch, _ ...*os.File) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &jobGroup{job: job, child: cmd}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		// The child waits until it is in the job, so that no descendant escapes. In a process
		// group of its own it misses the terminal's Ctrl-C, and is stopped in good order.
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
		disk.QuoteForBatchFile(cmd)
		err = cmd.Start()
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	if err := g.adopt(); err != nil {
		g.kill()
		_ = cmd.Wait() // it was killed, as intended
		return nil, err
	}
	return g, nil
}

// resumeProcess needs no handle on the child's thread, which package os does not keep.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// adopt puts the suspended child in the job, and lets it run.
func (g *jobGroup) adopt() (err error) {
	handleErr := g.child.Process.WithHandle(func(process uintptr) {
		// This fails if our own job forbids another inside it. The server can still run.
		_ = windows.AssignProcessToJobObject(g.job, windows.Handle(process))
		if status, _, _ := resumeProcess.Call(process); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return cmp.Or(handleErr, err)
}

// terminate reports that Windows has no way to ask a process without a window to end.
func (*jobGroup) terminate() bool { return false }

// empty is true because descendants cannot be asked to end, so none is waited for.
func (*jobGroup) empty() bool { return true }

func (g *jobGroup) kill() {
	_ = g.child.Process.Kill() // in case it could not join the job; fails only if it has ended
	_ = windows.CloseHandle(g.job)
}
