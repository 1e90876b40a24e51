//! The names of this machine's users.

#[cfg(unix)]
pub fn name(id: u32) -> Option<String> {
    const STRINGS_BYTES: usize = 16 << 10;
    let mut record = std::mem::MaybeUninit::<libc::passwd>::uninit();
    let mut strings = vec![0; STRINGS_BYTES];
    let mut found = std::ptr::null_mut();
    // SAFETY: each pointer is to memory that outlives the call, and the buffer's length is its own.
    unsafe {
        libc::getpwuid_r(
            id,
            record.as_mut_ptr(),
            strings.as_mut_ptr(),
            strings.len(),
            &mut found,
        )
    };
    // SAFETY: `found` is null, or points to `record`, which the call has then filled in.
    let name = unsafe { found.as_ref() }?.pw_name;
    if name.is_null() {
        return None;
    }
    // SAFETY: the name is a terminated string inside `strings`, which is still alive.
    let name = unsafe { std::ffi::CStr::from_ptr(name) };
    Some(name.to_string_lossy().into_owned())
}

#[cfg(not(unix))]
pub fn name(_: u32) -> Option<String> {
    None
}
