package lab

import (
	"bytes"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// patience bounds every wait. It only has to turn a hang into a failure.
	patience     = 4 * time.Minute
	pollInterval = 100 * time.Millisecond

	etcdAddress = "127.0.0.1:2379"
)

// A server is a program that runs until the lab stops it.
type server struct {
	cmd    *exec.Cmd
	output bytes.Buffer // safe to read once exited is closed
	exited chan struct{}
}

// serve starts a tool, and returns once ready says that it is.
func (l *Lab) serve(ready func() error, tool string, args ...string) (*server, error) {
	s := &server{cmd: exec.Command(filepath.Join(l.tools, "bin", tool), args...), exited: make(chan struct{})}
	s.cmd.Env = []string{"HOME=" + l.dir}
	s.cmd.Stdout, s.cmd.Stderr = &s.output, &s.output
	s.cmd.SysProcAttr = detached(syscall.SIGKILL)
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.cmd.Wait()
		close(s.exited)
	}()
	deadline := time.After(patience)
	for {
		err := ready()
		if err == nil {
			return s, nil
		}
		select {
		case <-time.After(pollInterval):
			continue
		case <-s.exited:
		case <-deadline:
			s.stop()
		}
		return nil, fmt.Errorf("%s did not get ready: %w\n%s", tool, err, &s.output)
	}
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill()
	<-s.exited
}

func (l *Lab) startEtcd() (err error) {
	listening := func() error {
		conn, err := net.Dial("tcp", etcdAddress)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	l.etcd, err = l.serve(listening, "etcd", "--data-dir="+filepath.Join(l.dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls=http://"+etcdAddress, "--advertise-client-urls=http://"+etcdAddress)
	return err
}
