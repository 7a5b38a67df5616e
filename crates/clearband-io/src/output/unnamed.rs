//! Files without a directory entry, which the kernel deletes however the process ends. See
//! `O_TMPFILE` in Linux's open(2).

#[cfg(target_os = "linux")]
pub(super) use linux::{create_file, link_file};
#[cfg(not(target_os = "linux"))]
pub(super) use unsupported::{create_file, link_file};

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::{self, File};
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    pub(in crate::output) fn create_file(directory: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        // The parent of a bare file name is the empty path.
        let file = rustix::fs::open(directory.join("."), flags, Mode::from_raw_mode(0o666))?.into();
        // Without /proc, the file could not be linked.
        fs::metadata(get_proc_path(&file))?;
        Ok(file)
    }

    pub(in crate::output) fn link_file(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, get_proc_path(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn get_proc_path(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod unsupported {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub(in crate::output) fn create_file(_directory: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(in crate::output) fn link_file(_file: &File, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
