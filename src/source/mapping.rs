//! Memory-mapped files that survive being truncated.
//!
//! Touching a mapped page that the file no longer has raises SIGBUS. The handler here puts zeros in
//! its place and marks the mapping, so that the read ends in an error instead of a crash.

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

/// The files that can be mapped at once. Any more are read with ordinary calls.
const MOST_MAPPINGS: usize = 64;

/// A mapping's addresses, in a form that a signal handler can read.
struct Slot {
    is_taken: AtomicBool,
    start: AtomicUsize,
    /// 0 while the slot is free.
    end: AtomicUsize,
    has_faulted: AtomicBool,
}

static SLOTS: [Slot; MOST_MAPPINGS] = [const { Slot::free() }; MOST_MAPPINGS];

/// The action for SIGBUS that ours has replaced.
static EARLIER_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

impl Slot {
    const fn free() -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            start: AtomicUsize::new(0),
            end: AtomicUsize::new(0),
            has_faulted: AtomicBool::new(false),
        }
    }

    /// Takes a free slot for `map`, if there is one.
    fn claim(map: &Mmap) -> Option<&'static Self> {
        let slot = SLOTS
            .iter()
            .find(|slot| !slot.is_taken.swap(true, SeqCst))?;
        let start = map.as_ptr() as usize;
        slot.has_faulted.store(false, SeqCst);
        slot.start.store(start, SeqCst);
        slot.end.store(start + map.len(), SeqCst);
        Some(slot)
    }

    fn release(&self) {
        self.end.store(0, SeqCst);
        self.is_taken.store(false, SeqCst);
    }

    /// If `address` lies in this slot's mapping, puts zeros in place of all of it and returns true.
    fn recover_from_fault_at(&self, address: usize) -> bool {
        let start = self.start.load(SeqCst);
        let end = self.end.load(SeqCst);
        if !(start..end).contains(&address) {
            return false;
        }
        self.has_faulted.store(true, SeqCst);
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the range is exactly one read-only mapping of ours, kept alive by the thread that
        // faulted in it, and it stays readable. mmap is a bare system call, which takes no lock in
        // this process.
        let zeros =
            unsafe { libc::mmap(start as *mut _, end - start, libc::PROT_READ, flags, -1, 0) };
        zeros != libc::MAP_FAILED
    }
}

extern "C" fn on_bus_error(signal: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t` to a handler installed with SA_SIGINFO.
    let address = unsafe { (*info).si_addr() } as usize;
    for slot in &SLOTS {
        if slot.recover_from_fault_at(address) {
            return;
        }
    }
    // The fault is not ours. It recurs when this returns, and then meets the earlier handler.
    // SAFETY: both calls are async-signal-safe, and the action came from sigaction.
    unsafe {
        if let Some(earlier) = EARLIER_HANDLER.get() {
            libc::sigaction(signal, earlier, std::ptr::null_mut());
        } else {
            libc::signal(signal, libc::SIG_DFL);
        }
    }
}

/// Returns the action that it has replaced.
fn install_handler() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO
    // calls for.
    unsafe {
        let mut ours: libc::sigaction = std::mem::zeroed();
        ours.sa_sigaction = on_bus_error as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        let mut earlier = std::mem::zeroed();
        libc::sigaction(libc::SIGBUS, &ours, &mut earlier);
        earlier
    }
}

/// A mapping that the handler knows of.
struct GuardedMap {
    bytes: Mmap,
    slot: &'static Slot,
}

impl Drop for GuardedMap {
    fn drop(&mut self) {
        self.slot.release();
    }
}

pub struct Mapped {
    map: Arc<GuardedMap>,
}

impl Mapped {
    /// `None` where the file cannot be mapped, or too many are.
    pub fn new(file: &File) -> Option<Self> {
        // SAFETY: another process may still change the file. Its bytes are only ever parsed, with
        // bounds checks, so that can give a wrong line but no wild access. Truncation is caught by
        // `on_bus_error`.
        let bytes = unsafe { Mmap::map(file) }.ok()?;
        EARLIER_HANDLER.get_or_init(install_handler);
        let slot = Slot::claim(&bytes)?;
        Some(Self {
            map: Arc::new(GuardedMap { bytes, slot }),
        })
    }
}

/// A range in use. Its pages are let go afterwards, so that resident memory does not grow with the
/// file.
struct Window {
    map: Arc<GuardedMap>,
    range: Range<usize>,
}

impl AsRef<[u8]> for Window {
    fn as_ref(&self) -> &[u8] {
        &self.map.bytes[self.range.clone()]
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let Self { map, range } = self;
        // SAFETY: the mapping is shared and read-only, so a dropped page comes back with the same
        // contents.
        let _ = unsafe {
            map.bytes
                .unchecked_advise_range(UncheckedAdvice::DontNeed, range.start, range.len())
        };
    }
}

impl Blob for Mapped {
    fn read(&self, at: u64, length: usize) -> io::Result<Bytes> {
        self.verify()?;
        let range = clamp(at, length, self.size()?);
        let range = range.start as usize..range.end as usize;
        Ok(Bytes::from_owner(Window {
            map: self.map.clone(),
            range,
        }))
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.map.bytes.len() as u64)
    }

    fn verify(&self) -> io::Result<()> {
        if self.map.slot.has_faulted.load(SeqCst) {
            return Err(super::local::shrank_error());
        }
        Ok(())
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
