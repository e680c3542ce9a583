"""The seccomp filter: an allow-list, so that a call which a future kernel adds is refused too."""

import ctypes
import errno
import fcntl
import os
import socket
import tempfile
import termios

import pyseccomp as seccomp
from pyseccomp import EQ, MASKED_EQ, NE, Arg

from worker.sandbox import libc

_LANDLOCK_GUARDS_TRUNCATE = 3
_LANDLOCK_GUARDS_SIGNALS = 6

# These touch only the caller and its descriptors, or go through Landlock.
_ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile copy_file_range splice
    close close_range dup dup2 dup3 pipe pipe2 flock fsync fdatasync ftruncate fadvise64 creat memfd_create
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64
    getcwd chdir fchdir umask mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink
    symlinkat mknod mknodat
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2
    recvfrom recvmsg sendto sendmsg shutdown getsockname getpeername getsockopt
    brk mmap munmap mremap mprotect madvise msync mincore membarrier get_mempolicy set_mempolicy mbind
    fork vfork execve execveat exit exit_group wait4 waitid arch_prctl personality set_tid_address set_robust_list rseq
    futex futex_waitv sched_yield sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_max
    sched_get_priority_min getcpu getpriority getrlimit setrlimit getrusage times sysinfo uname getrandom
    getpid getppid gettid getpgrp getuid geteuid getresuid getgid getegid getresgid getgroups capget
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack signalfd4 pause
    restart_syscall alarm getitimer setitimer timer_create timer_settime timer_gettime timer_delete timerfd_create
    timerfd_settime timerfd_gettime time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep
"""
# Landlock does not guard modes, and seccomp cannot see a path. These succeed and do nothing, so that
# shutil.copy and its like work.
_IGNORED = "chmod fchmod fchmodat"
# Their callers carry on after this error.
_UNSUPPORTED = """
    fallocate getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr removexattr
    lremovexattr fremovexattr
"""
# Everything unlisted fails with ENOSYS, which makes libc try an older call. For these, EPERM reads better.
# Without setsid and setpgid, one signal to the process group reaches everything that a sandbox started.
_FORBIDDEN = "socket connect bind setsid setpgid ptrace chown fchown lchown fchownat"
_SIGNALLING = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"

_TCGETS2 = 0x802C542A
_IOCTLS = (
    *(termios.TCGETS, _TCGETS2, termios.TIOCGWINSZ),
    *(termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX),
)
# An ioctl's request holds, from the top, its direction (2 bits), its argument's size (14), its family and its number.
_IOCTL_FAMILY = 0xFF00
_IOCTL_FAMILY_AND_NUMBER = 0xFFFF
_IOCTL_READS_AND_WRITES = 0xC000_0000
# These families act on what else a sandbox can open: files (the first six), terminals and sockets.
_NOT_FOR_DRIVERS = {*b"fvXr", 0x94, 0xF5, *b"T", 0x89}
# But the NPU driver's scheduler and memory pools use numbers 0 to 32 of X (trs_ioctl.h and buff_ioctl.h in its source).
# File systems have these of them too, though never to both read and write.
_X_OF_DRIVER = range(33)
_X_OF_FILE_SYSTEMS = (10, 11, 30, 31, 32)
# TRS_RES_ID_CFG and XSMEM_BLOCK_PUT, which only their sizes tell from XFS's 10, and the two of soc_resmng_ioctl.h.
_DRIVER_IOCTLS = (0x402C580A, 0x4028580A, 0x80047600, 0x80047601)
# Not F_SETOWN, which has the kernel signal any process, nor leases, which hold up others' opens.
_FCNTLS = (
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL),
    *(fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW, fcntl.F_GETPIPE_SZ, fcntl.F_SETPIPE_SZ),
)
# PR_SET_PDEATHSIG, PR_SET_NAME, PR_GET_NAME, PR_CAPBSET_READ and PR_SVE_GET_VL. Not PR_SET_DUMPABLE, which would hide
# a process's memory and open files from the meter.
_PRCTLS = (1, 15, 16, 23, 51)
_CLONE_NAMESPACES_OR_PARENT = 0x7E028000
_SOCKET_TYPE = 0xF
_SECCOMP_SET_MODE_FILTER = 1
_SECCOMP_FILTER_FLAG_NEW_LISTENER = 8
_BPF_INSTRUCTION_BYTES = 8


def _number(name: str) -> int:
    """Negative if this architecture has no such call."""
    return int(seccomp.resolve_syscall(seccomp.Arch.NATIVE, name))


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Filter:
    """Compiled once, in the warm parent."""

    def __init__(self, landlock_abi: int, *, drivers: bool = False) -> None:
        """With `drivers`, the sandbox can control the devices that Landlock lets it open."""
        self._refers_signals = landlock_abi < _LANDLOCK_GUARDS_SIGNALS
        self._rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
        self._rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
        self._add(seccomp.ALLOW, _ALLOWED)
        self._add(seccomp.ERRNO(0), _IGNORED)
        self._add(seccomp.ERRNO(errno.EOPNOTSUPP), _UNSUPPORTED)
        self._add(seccomp.ERRNO(errno.EPERM), _FORBIDDEN)
        self._add(seccomp.NOTIFY if self._refers_signals else seccomp.ALLOW, _SIGNALLING)
        self._add(
            seccomp.ALLOW if landlock_abi >= _LANDLOCK_GUARDS_TRUNCATE else seccomp.ERRNO(errno.EPERM), "truncate"
        )
        self._allow_by_argument()
        if drivers:
            self._allow_drivers()
        with tempfile.TemporaryFile() as file:
            self._rules.export_bpf(file)
            file.seek(0)
            code = file.read()
        self._program = _Program(len(code) // _BPF_INSTRUCTION_BYTES, code)

    def load(self) -> int | None:
        """Returns the descriptor on which to judge the caller's signals, if Landlock is too old to."""
        flags = _SECCOMP_FILTER_FLAG_NEW_LISTENER if self._refers_signals else 0
        listener = libc.call(
            "syscall", _number("seccomp"), _SECCOMP_SET_MODE_FILTER, flags, ctypes.byref(self._program)
        )
        return listener if self._refers_signals else None

    def _allow_by_argument(self) -> None:
        for name, flags in (("open", 1), ("openat", 2)):
            # Before its third ABI, Landlock lets O_RDONLY | O_TRUNC empty any readable file.
            self._add(seccomp.ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
            for mode in (os.O_WRONLY, os.O_RDWR):
                self._add(seccomp.ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode))
        for name, position, values in (("ioctl", 1, _IOCTLS), ("fcntl", 1, _FCNTLS), ("prctl", 0, _PRCTLS)):
            for value in values:
                self._add(seccomp.ALLOW, name, Arg(position, EQ, value))
        # Times are ignored like modes. But Path.touch creates a file only if setting its time to now, by path, fails.
        self._add(seccomp.ERRNO(0), "utimensat", Arg(1, EQ, 0))
        self._add(seccomp.ERRNO(0), "utimensat", Arg(1, NE, 0), Arg(2, NE, 0))
        self._add(seccomp.ALLOW, "prlimit64 sched_setaffinity getpgid getsid", Arg(0, EQ, 0))
        self._add(seccomp.ALLOW, "clone", Arg(0, MASKED_EQ, _CLONE_NAMESPACES_OR_PARENT, 0))
        # One of a pair of datagram sockets could send to any named socket.
        stream = Arg(1, MASKED_EQ, _SOCKET_TYPE, socket.SOCK_STREAM)
        self._add(seccomp.ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), stream)

    def _allow_drivers(self) -> None:
        for family in set(range(256)) - _NOT_FOR_DRIVERS:
            self._add(seccomp.ALLOW, "ioctl", Arg(1, MASKED_EQ, _IOCTL_FAMILY, family << 8))
        for number in _X_OF_DRIVER:  # of any size, which may change with the driver's version
            direction = _IOCTL_READS_AND_WRITES if number in _X_OF_FILE_SYSTEMS else 0
            mask, request = direction | _IOCTL_FAMILY_AND_NUMBER, direction | ord("X") << 8 | number
            self._add(seccomp.ALLOW, "ioctl", Arg(1, MASKED_EQ, mask, request))
        for request in _DRIVER_IOCTLS:  # the kernel reads 32 bits, and a caller's int may set the rest
            self._add(seccomp.ALLOW, "ioctl", Arg(1, MASKED_EQ, 0xFFFF_FFFF, request))

    def _add(self, action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            if _number(name) >= 0:
                self._rules.add_rule(action, name, *conditions)
