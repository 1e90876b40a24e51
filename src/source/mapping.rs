//! Memory-mapped files that survive being truncated.
//!
//! Touching a mapped page that the file no longer has raises SIGBUS. The handler here puts zeros in its place and
//! marks the mapping, so that the read ends in an error instead of a crash.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use memmap2::{Mmap, UncheckedAdvice};

use super::Blob;
use super::blob::clamp;

/// A mapping's addresses, in a form that a signal handler can read.
struct Slot {
    taken: AtomicBool,
    start: AtomicUsize,
    end: AtomicUsize,
    faulted: AtomicBool,
}

static SLOTS: [Slot; 64] = [const {
    Slot {
        taken: AtomicBool::new(false),
        start: AtomicUsize::new(0),
        end: AtomicUsize::new(0),
        faulted: AtomicBool::new(false),
    }
}; 64];

static EARLIER_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

extern "C" fn on_bus_error(signal: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t` to a handler installed with SA_SIGINFO.
    let address = unsafe { (*info).si_addr() } as usize;
    for slot in &SLOTS {
        let (start, end) = (slot.start.load(SeqCst), slot.end.load(SeqCst));
        if (start..end).contains(&address) {
            slot.faulted.store(true, SeqCst);
            let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            // SAFETY: the range is exactly one read-only mapping of ours, kept alive by the thread that faulted in
            // it, and it stays readable. mmap is a bare system call, which takes no lock in this process.
            if unsafe { libc::mmap(start as *mut _, end - start, libc::PROT_READ, flags, -1, 0) }
                != libc::MAP_FAILED
            {
                return;
            }
        }
    }
    // SAFETY: both calls are async-signal-safe, and the action came from sigaction. The fault recurs under it.
    unsafe {
        match EARLIER_HANDLER.get() {
            Some(earlier) => drop(libc::sigaction(signal, earlier, std::ptr::null_mut())),
            None => drop(libc::signal(signal, libc::SIG_DFL)),
        }
    }
}

fn install_handler() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO calls for.
    unsafe {
        let (mut ours, mut earlier): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        ours.sa_sigaction = on_bus_error as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &ours, &mut earlier);
        earlier
    }
}

struct Guarded {
    map: Mmap,
    slot: &'static Slot,
}

impl Drop for Guarded {
    fn drop(&mut self) {
        self.slot.end.store(0, SeqCst);
        self.slot.taken.store(false, SeqCst);
    }
}

pub struct Mapped(Arc<Guarded>);

impl Mapped {
    /// `None` where the file cannot be mapped, or too many are; positioned reads serve then.
    pub fn new(file: &File) -> Option<Self> {
        // SAFETY: another process may still change the file. Its bytes are only ever parsed, with bounds checks, so
        // that can give a wrong line but no wild access; truncation is caught by `on_bus_error`.
        let map = unsafe { Mmap::map(file) }.ok()?;
        EARLIER_HANDLER.get_or_init(install_handler);
        let slot = SLOTS.iter().find(|slot| !slot.taken.swap(true, SeqCst))?;
        slot.faulted.store(false, SeqCst);
        slot.start.store(map.as_ptr() as usize, SeqCst);
        slot.end.store(map.as_ptr() as usize + map.len(), SeqCst);
        Some(Self(Arc::new(Guarded { map, slot })))
    }
}

/// A range in use. Its pages are let go afterwards, so that resident memory does not grow with the file.
struct Window(Arc<Guarded>, Range<usize>);

impl AsRef<[u8]> for Window {
    fn as_ref(&self) -> &[u8] {
        &self.0.map[self.1.clone()]
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // SAFETY: the mapping is shared and read-only, so a dropped page comes back with the same contents.
        let _ = unsafe {
            self.0
                .map
                .unchecked_advise_range(UncheckedAdvice::DontNeed, self.1.start, self.1.len())
        };
    }
}

impl Blob for Mapped {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        self.verify()?;
        let range = clamp(at, length, self.0.map.len() as u64);
        Ok(Bytes::from_owner(Window(
            self.0.clone(),
            range.start as usize..range.end as usize,
        )))
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.0.map.len() as u64)
    }

    fn verify(&self) -> io::Result<()> {
        if self.0.slot.faulted.load(SeqCst) {
            Err(super::local::shrank())
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_truncated_file_gives_an_error_instead_of_sigbus() {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&vec![7; 1 << 20]).unwrap();
        let mapped = Mapped::new(&file).unwrap();
        let bytes = mapped.read(0, 1 << 20).unwrap();
        assert!(mapped.verify().is_ok());
        file.set_len(10).unwrap();
        assert_eq!(std::hint::black_box(bytes[900_000]), 0);
        assert!(mapped.verify().unwrap_err().to_string().contains("shrank"));
    }
}
