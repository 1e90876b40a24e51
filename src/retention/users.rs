//! The names of this machine's users.

#[cfg(unix)]
pub fn name(id: u32) -> Option<String> {
    let mut record = std::mem::MaybeUninit::<libc::passwd>::uninit();
    let (mut strings, mut found) = (vec![0; 16 << 10], std::ptr::null_mut());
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
    let name = unsafe { found.as_ref() }
        .map(|record| record.pw_name)
        .filter(|name| !name.is_null())?;
    // SAFETY: the name is a terminated string inside `strings`, which is still alive.
    Some(
        unsafe { std::ffi::CStr::from_ptr(name) }
            .to_string_lossy()
            .into_owned(),
    )
}

#[cfg(not(unix))]
pub fn name(_: u32) -> Option<String> {
    None
}
