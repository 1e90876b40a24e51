//! Who may read a file. What is made from a log is given to no more readers than the log has.

use std::fs::File;
use std::path::Path;

/// Who may read something, besides the user who runs emberlog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    Private,
    /// The members of the group with this id.
    Group(u32),
    Everyone,
}

impl Readers {
    /// Those who are among both.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Everyone, narrower) | (narrower, Self::Everyone) => narrower,
            _ if self == other => self,
            _ => Self::Private,
        }
    }

    /// Those who can get through every directory on the way to the file, and then read it.
    pub fn of_path(path: &Path) -> Self {
        let Ok(path) = path.canonicalize() else {
            return Self::Private;
        };
        path.ancestors()
            .map(Self::of_entry)
            .fold(Self::Everyone, Self::and)
    }

    /// Those whom its own permissions allow to read a file, or to pass through a directory.
    pub fn of_entry(path: &Path) -> Self {
        platform::readers(path).unwrap_or(Self::Private)
    }

    /// Opens a private file or directory to these readers, with at most the bits of `mode` that the
    /// umask allows. If that cannot be done, as for a group that the user is not in, it stays
    /// private.
    pub(super) fn grant(self, file: &File, mode: u32) {
        let _ = platform::grant(self, file, mode);
    }
}

#[cfg(unix)]
mod platform {
    use std::fs::{File, Permissions};
    use std::io;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    use std::path::Path;
    use std::sync::LazyLock;

    use super::Readers;

    const SET_GROUP_ID: u32 = 0o2000;

    static UMASK: LazyLock<u32> = LazyLock::new(|| {
        // SAFETY: umask has no preconditions. It can be read only by setting it, and a file that
        // another thread creates in between is merely private.
        let mask = unsafe {
            let mask = libc::umask(0o077);
            libc::umask(mask);
            mask
        };
        mask as _
    });

    pub fn readers(path: &Path) -> io::Result<Readers> {
        let metadata = path.metadata()?;
        let needed = if metadata.is_dir() { 0o1 } else { 0o4 };
        let others_may = metadata.mode() & needed != 0;
        let group_may = (metadata.mode() >> 3) & needed != 0;
        // An access list can shut out anyone, and turns the group's bits into a mere upper bound.
        Ok(if !group_may || has_access_list(path) {
            Readers::Private
        } else if others_may {
            Readers::Everyone
        } else {
            Readers::Group(metadata.gid())
        })
    }

    pub fn grant(readers: Readers, file: &File, mode: u32) -> io::Result<()> {
        let metadata = file.metadata()?;
        let allowed = match readers {
            Readers::Private => return Ok(()),
            // The group's bits would also let in everyone on a list that the file has inherited.
            Readers::Group(_) if file_has_access_list(file) => return Ok(()),
            Readers::Group(group) => {
                if metadata.gid() != group {
                    fchown(file, None, Some(group))?;
                }
                0o770
            }
            Readers::Everyone => 0o777,
        };
        let inherited = metadata.mode() & SET_GROUP_ID;
        file.set_permissions(Permissions::from_mode(
            inherited | (mode & allowed & !*UMASK),
        ))
    }

    #[cfg(target_os = "linux")]
    const ACCESS_LIST: &std::ffi::CStr = c"system.posix_acl_access";

    #[cfg(target_os = "linux")]
    fn has_access_list(path: &Path) -> bool {
        let Ok(path) = crate::guard::directory::c_path(path) else {
            return false;
        };
        // SAFETY: both strings end in NUL, and with a size of 0 nothing is written to the buffer.
        unsafe { libc::getxattr(path.as_ptr(), ACCESS_LIST.as_ptr(), std::ptr::null_mut(), 0) > 0 }
    }

    #[cfg(target_os = "linux")]
    fn file_has_access_list(file: &File) -> bool {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        // SAFETY: the name ends in NUL, and with a size of 0 nothing is written to the buffer.
        unsafe { libc::fgetxattr(descriptor, ACCESS_LIST.as_ptr(), std::ptr::null_mut(), 0) > 0 }
    }

    #[cfg(not(target_os = "linux"))]
    fn has_access_list(_: &Path) -> bool {
        false
    }

    #[cfg(not(target_os = "linux"))]
    fn file_has_access_list(_: &File) -> bool {
        false
    }
}

/// Without Unix modes, a new file has the access list that its directory gives it.
#[cfg(not(unix))]
mod platform {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use super::Readers;

    pub fn readers(_: &Path) -> io::Result<Readers> {
        Ok(Readers::Private)
    }

    pub fn grant(_: Readers, _: &File, _: u32) -> io::Result<()> {
        Ok(())
    }
}
