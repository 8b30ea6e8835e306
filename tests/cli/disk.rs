//! A disk that fails on cue, and forgets what was never synced.
//!
//! On Linux the test binary defines the C library's file calls itself, so the engine under test
//! is the shipped code with no seam in it. Elsewhere no call arrives, and no fault strikes.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::harness::Home;

thread_local! {
    static MOUNTED: Cell<Option<Disk>> = const { Cell::new(None) };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// One write takes only part of its bytes.
    Short,
    /// One call fails.
    Error,
    /// A write takes part of its bytes, and all later ones fail.
    Full,
    /// A write takes part of its bytes, and no later call is made.
    Death,
}

#[derive(Default)]
pub struct Disk {
    rng: Rng,
    /// The next fault, and how many calls come before it.
    cue: Option<(Fault, usize)>,
    pub struck: Option<Fault>,
    files: BTreeMap<PathBuf, Durable>,
    /// What a file that is overwritten in place has held, with its inode.
    overwritten: Vec<(PathBuf, u64, Vec<u8>)>,
    /// A renaming whose folder has not been synced since.
    renamed: Option<(PathBuf, PathBuf)>,
}

#[derive(Default)]
struct Durable {
    length: usize,
    /// Written by this process since its last sync.
    dirty: Option<Range<usize>>,
    /// Linux marks pages clean when their sync fails, so they read well until the power goes.
    dropped: Range<usize>,
}

impl Disk {
    pub fn new(rng: Rng) -> Self {
        Self { rng, ..Self::default() }
    }

    pub fn cue(&mut self, fault: Fault, after_calls: usize) {
        self.cue = Some((fault, after_calls));
    }

    pub fn mend(&mut self) {
        (self.cue, self.struck) = (None, None);
    }

    /// Runs `work` with this disk under its thread's files.
    pub fn under<T>(&mut self, work: impl FnOnce() -> T) -> T {
        MOUNTED.set(Some(std::mem::take(self)));
        let done = work();
        *self = MOUNTED.take().unwrap();
        done
    }

    /// The process has gone, and the page cache is as it left it.
    pub fn lose_process(&mut self) {
        self.files.values_mut().for_each(|file| file.dirty = None);
    }

    /// Keeps what was synced, and any part of the rest.
    pub fn lose_power(&mut self, home: &Home) {
        if cfg!(not(target_os = "linux")) {
            return;
        }
        for path in home.segments() {
            let (mut bytes, file) = (fs::read(&path).unwrap(), self.files.entry(path.clone()));
            let (before, file) = (bytes.clone(), file.or_default());
            bytes[file.dropped.clone()].fill(0);
            let safe = file.length.min(bytes.len());
            bytes.truncate(self.rng.usize(safe..=bytes.len()));
            if self.rng.bool() {
                let start = self.rng.usize(safe..=bytes.len());
                let end = self.rng.usize(start..=bytes.len());
                bytes[start..end].fill(0);
            }
            *file = Durable { length: bytes.len(), ..Durable::default() };
            if bytes != before {
                fs::write(&path, bytes).unwrap();
            }
        }
        if let Some((path, inode, bytes)) = self.rng.choice(self.overwritten.drain(..))
            && inode_of(&path) == inode
        {
            fs::write(path, bytes).unwrap();
        }
        if let Some((from, to)) = self.renamed.take().filter(|_| self.rng.bool()) {
            let _ = fs::remove_file(&from);
            if self.rng.bool() {
                fs::rename(&to, &from).unwrap();
                self.moved(&to, &from);
            }
        }
    }

    fn moved(&mut self, from: &Path, to: &Path) {
        let file = self.files.remove(from).unwrap_or_default();
        self.files.insert(to.into(), file);
    }
}

fn inode_of(path: &Path) -> u64 {
    std::os::unix::fs::MetadataExt::ino(&fs::metadata(path).unwrap())
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod calls {
    use std::ffi::{CStr, c_char, c_int, c_long, c_void};

    use super::*;

    /// An error is an `errno`.
    type Outcome<T = ()> = Result<T, c_int>;

    impl Disk {
        /// Counts a call, and returns the fault that strikes it.
        fn call(&mut self) -> Outcome<Option<Fault>> {
            match &mut self.cue {
                _ if self.struck == Some(Fault::Death) => return Err(libc::EIO),
                Some((_, 0)) => self.struck = self.cue.take().map(|(fault, _)| fault),
                Some((_, calls)) => return Ok((*calls -= 1, None).1),
                None => return Ok(None),
            }
            Ok(self.struck)
        }

        fn whole_call(&mut self) -> Outcome {
            match self.call()? {
                None | Some(Fault::Short) => Ok(()),
                Some(Fault::Full) => Err(libc::ENOSPC),
                Some(_) => Err(libc::EIO),
            }
        }

        /// How many of the bytes it takes.
        fn append(&mut self, path: PathBuf, count: usize) -> Outcome<usize> {
            let taken = match (self.struck, self.call()?) {
                (Some(Fault::Full), _) => return Err(libc::ENOSPC),
                (_, Some(Fault::Error)) => return Err(libc::EIO),
                (_, Some(_)) => self.rng.usize(1..=count),
                (_, None) => count,
            };
            let end = length_of(&path);
            let file = self.files.entry(path).or_default();
            file.dirty.get_or_insert(end..end).end = end + taken;
            Ok(taken)
        }

        fn sync(&mut self, path: PathBuf) -> Outcome {
            let outcome = self.whole_call();
            if path.is_dir() {
                return outcome.map(|()| self.renamed = None);
            }
            let (length, file) = (length_of(&path), self.files.entry(path).or_default());
            match (outcome, file.dirty.take()) {
                (Ok(()), _) => file.length = length,
                (_, Some(dirty)) if self.struck != Some(Fault::Death) => file.dropped = dirty,
                _ => {}
            }
            outcome
        }

        fn truncate(&mut self, path: PathBuf, length: usize) -> Outcome {
            self.whole_call()?;
            let file = self.files.entry(path).or_default();
            file.length = file.length.min(length);
            file.dropped = file.dropped.start.min(length)..file.dropped.end.min(length);
            file.dirty = file.dirty.take().map(|was| was.start.min(length)..was.end.min(length));
            Ok(())
        }
    }

    fn length_of(path: &Path) -> usize {
        fs::metadata(path).unwrap().len() as usize
    }

    /// `None` if this thread has no simulated disk. While `work` has it, its own calls pass.
    fn mounted<T>(work: impl FnOnce(&mut Disk) -> Option<T>) -> Option<T> {
        let mut disk = MOUNTED.try_with(Cell::take).ok()??;
        let done = work(&mut disk);
        MOUNTED.set(Some(disk));
        done
    }

    fn on_file<T>(fd: c_int, work: impl FnOnce(&mut Disk, PathBuf) -> T) -> Option<T> {
        mounted(|disk| {
            let path = fs::read_link(format!("/proc/self/fd/{fd}")).ok();
            Some(work(disk, path.filter(|path| fd > 2 && path.exists())?))
        })
    }

    fn answer<T>(outcome: Outcome<T>, call: impl FnOnce(T) -> c_long) -> c_long {
        // SAFETY: the C library gives each thread an `errno` to write.
        outcome
            .map(call)
            .unwrap_or_else(|errno| (unsafe { *libc::__errno_location() = errno }, -1).1)
    }

    /// A simulated sync is only a note, which keeps the trials quick.
    fn sync(number: c_long, fd: c_int) -> c_int {
        // SAFETY: both syncs take one descriptor.
        let real = || unsafe { libc::syscall(number, fd) };
        on_file(fd, Disk::sync).map_or_else(real, |outcome| answer(outcome, |()| 0)) as c_int
    }

    #[unsafe(no_mangle)]
    extern "C" fn fsync(fd: c_int) -> c_int {
        sync(libc::SYS_fsync, fd)
    }

    #[unsafe(no_mangle)]
    extern "C" fn fdatasync(fd: c_int) -> c_int {
        sync(libc::SYS_fdatasync, fd)
    }

    // SAFETY, for the rest: each hands its caller's arguments to the system call that they are for.

    #[unsafe(no_mangle)]
    unsafe extern "C" fn write(fd: c_int, bytes: *const c_void, count: usize) -> isize {
        let taken = on_file(fd, |disk, path| disk.append(path, count)).unwrap_or(Ok(count));
        answer(taken, |taken| unsafe { libc::syscall(libc::SYS_write, fd, bytes, taken) }) as isize
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn pwrite64(
        fd: c_int,
        bytes: *const c_void,
        count: usize,
        at: i64,
    ) -> c_long {
        let outcome = on_file(fd, |disk, path| {
            disk.overwritten.push((path.clone(), inode_of(&path), fs::read(path).unwrap()));
            disk.whole_call()
        });
        let real = |()| unsafe { libc::syscall(libc::SYS_pwrite64, fd, bytes, count, at) };
        answer(outcome.unwrap_or(Ok(())), real)
    }

    #[unsafe(no_mangle)]
    extern "C" fn ftruncate64(fd: c_int, length: i64) -> c_int {
        let outcome = on_file(fd, |disk, path| disk.truncate(path, length as usize));
        let real = |()| unsafe { libc::syscall(libc::SYS_ftruncate, fd, length) };
        answer(outcome.unwrap_or(Ok(())), real) as c_int
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn rename(from: *const c_char, to: *const c_char) -> c_int {
        let path = |name| PathBuf::from(unsafe { CStr::from_ptr(name) }.to_str().unwrap());
        let outcome = mounted(|disk| {
            Some(disk.whole_call().map(|()| {
                disk.moved(&path(from), &path(to));
                disk.renamed = Some((path(from), path(to)));
            }))
        });
        let here = libc::AT_FDCWD;
        let real = |()| unsafe { libc::syscall(libc::SYS_renameat2, here, from, here, to, 0) };
        answer(outcome.unwrap_or(Ok(())), real) as c_int
    }
}
