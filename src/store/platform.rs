//! Everything that differs between Linux, other Unix systems and Windows.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

pub use system::*;

/// A file's times, in nanoseconds since 1970, and its inode.
pub struct Identity {
    pub modified: i64,
    pub changed: i64,
    pub inode: u64,
    pub is_hard_linked: bool,
}

/// `path` as an absolute path without symlinks.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown};
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Stdio};

    use rustix::process::{Pid, Signal, kill_process_group};
    use walkdir::os::unix::MetadataExt as _;

    use super::*;

    pub const DEFAULT_EDITOR: &str = "vi";

    /// Many machines are called `localhost`, so Linux's id for the installation is part of it.
    pub fn machine_name() -> Vec<u8> {
        let id = fs::read("/etc/machine-id").unwrap_or_default();
        [rustix::system::uname().nodename().to_bytes(), &id].concat()
    }

    /// No open file stands in another program's way here.
    pub fn patiently<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        operation()
    }

    pub fn program(name: &Path) -> Command {
        Command::new(name)
    }

    pub fn identity(metadata: &walkdir::Metadata) -> Identity {
        let nanoseconds = |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
        Identity {
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
            is_hard_linked: metadata.is_file() && metadata.nlink() > 1,
        }
    }

    pub fn is_executable(file: &Path) -> bool {
        file.metadata().is_ok_and(|metadata| metadata.mode() & 0o100 != 0)
    }

    /// Opening a FIFO would otherwise wait for its writer.
    pub fn without_blocking(options: &mut OpenOptions) -> &mut OpenOptions {
        options.custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32)
    }

    /// What to lock for a folder: the folder itself, which no clean-up deletes and no editor replaces.
    pub fn open_folder_lock(folder: &Path) -> io::Result<File> {
        File::open(folder)
    }

    pub fn sync_folder(folder: &Path) -> io::Result<()> {
        sync_file(&File::open(folder)?)
    }

    pub fn privately(options: &mut OpenOptions) -> &mut OpenOptions {
        options.mode(0o600)
    }

    /// Creates a folder, and those above it, for this user alone.
    pub fn create_private_folder(folder: &Path) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
    }

    /// Gives `file` the owner, where allowed, and the mode of the file that it will replace.
    pub fn copy_access(from: &fs::Metadata, file: &File) -> io::Result<()> {
        let _ = fchown(file, Some(from.uid()), Some(from.gid()));
        file.set_permissions(from.permissions())
    }

    pub fn shell(command_line: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(command_line);
        command
    }

    /// `editor` may have arguments, as in `code --wait`. The path is never read by the shell.
    pub fn editor(editor: &str, file: &Path) -> Command {
        let mut command = shell(&format!("{editor} \"$1\""));
        command.arg(editor).arg(file);
        command
    }

    /// A process and its descendants, all of which are killed when this is dropped.
    pub struct Group {
        /// Leads the group, and kills it when its input closes: that is, when galpi itself is killed.
        guard: Child,
        child: Child,
    }

    impl Group {
        pub fn spawn(mut command: Command) -> io::Result<Self> {
            let mut guard = shell("trap '' HUP INT TERM; read -r _; kill -s KILL 0");
            let mut guard = guard
                .process_group(0)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?;
            match command.process_group(guard.id() as i32).spawn() {
                Ok(child) => Ok(Self { guard, child }),
                Err(error) => guard.wait().and(Err(error)),
            }
        }

        pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
            self.child.try_wait()
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            let _ = kill_process_group(Pid::from_child(&self.guard), Signal::KILL);
            // It may have made a group of its own, as `timeout` and shells with job control do.
            if matches!(self.child.try_wait(), Ok(None)) {
                let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
                let _ = self.child.kill();
            }
            let _ = (self.child.wait(), self.guard.wait());
        }
    }

    /// As a shell reports it: 128 plus the number of the signal that ended the process.
    pub fn exit_code(status: ExitStatus) -> i32 {
        status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::process::CommandExt;
    use std::time::{Duration, UNIX_EPOCH};

    use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};

    use super::*;

    pub const DEFAULT_EDITOR: &str = "notepad";

    pub fn machine_name() -> Vec<u8> {
        std::env::var_os("COMPUTERNAME").unwrap_or_default().into_encoded_bytes()
    }

    /// Tries again for two seconds while an editor, an indexer or a virus scanner has a file open.
    pub fn patiently<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        // ERROR_ACCESS_DENIED, which replacing an open file gives, and the sharing and lock violations.
        let is_held = |error: &io::Error| matches!(error.raw_os_error(), Some(5 | 32 | 33));
        for wait in (1..=10).map(|power| Duration::from_millis(1 << power)) {
            match operation() {
                Err(error) if is_held(&error) => std::thread::sleep(wait),
                result => return result,
            }
        }
        operation()
    }

    /// `Command` alone finds only an `.exe`, and npm installs a program as a `.cmd`.
    pub fn program(name: &Path) -> Command {
        Command::new(which::which(name).unwrap_or_else(|_| name.to_owned()))
    }

    pub fn identity(metadata: &walkdir::Metadata) -> Identity {
        let since = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let modified = since.map_or(0, |since| since.as_nanos() as i64);
        Identity { modified, changed: modified, inode: 0, is_hard_linked: false }
    }

    /// A user's own folders are theirs alone.
    pub fn privately(options: &mut OpenOptions) -> &mut OpenOptions {
        options
    }

    /// There is no such bit here, and most scripts have it elsewhere.
    pub fn is_executable(_: &Path) -> bool {
        true
    }

    pub fn without_blocking(options: &mut OpenOptions) -> &mut OpenOptions {
        options
    }

    /// A folder can't be locked here, and a locked file can't be read, so the lock has its own file.
    pub fn open_folder_lock(folder: &Path) -> io::Result<File> {
        let name =
            format!("galpi-{}.lock", crate::record::digest::digest(folder.as_os_str().as_encoded_bytes()));
        OpenOptions::new().create(true).truncate(false).write(true).open(std::env::temp_dir().join(name))
    }

    /// NTFS journals a rename, and a folder can't be flushed.
    pub fn sync_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn create_private_folder(folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)
    }

    pub fn copy_access(from: &fs::Metadata, file: &File) -> io::Result<()> {
        file.set_permissions(from.permissions())
    }

    /// With `/S`, `cmd` takes off the outer quotes and no others. `/D` skips the user's AutoRun commands.
    pub fn shell(command_line: &str) -> Command {
        let mut command = Command::new("cmd");
        command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{command_line}\""));
        command
    }

    pub fn editor(editor: &str, file: &Path) -> Command {
        let mut command = shell(&format!("{editor} \"%GALPI_EDITED%\""));
        command.env("GALPI_EDITED", file);
        command
    }

    /// A process and its descendants, in a job that is ended when this is dropped or galpi is killed.
    pub struct Group(Box<dyn ChildWrapper>);

    impl Group {
        pub fn spawn(command: Command) -> io::Result<Self> {
            CommandWrap::from(command).wrap(JobObject).wrap(KillOnDrop).spawn().map(Self)
        }

        pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
            self.0.inner_mut().try_wait()
        }
    }

    pub fn exit_code(status: ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }
}

/// On macOS this asks for a full sync, which network shares and some drives refuse. They get a plain one.
pub fn sync_file(file: &File) -> io::Result<()> {
    let synced = file.sync_all();
    #[cfg(target_vendor = "apple")]
    {
        use rustix::io::Errno;
        if let Some(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL) =
            synced.as_ref().err().and_then(Errno::from_io_error)
        {
            return Ok(rustix::fs::fsync(file)?);
        }
    }
    synced
}

/// Swaps two files in one step. Fails with `Unsupported` where the system can't.
pub fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    rename_specially(a, b, true)
}

/// Renames `from`, and fails with `AlreadyExists` rather than replace `to`.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match rename_specially(from, to, false) {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => {
            patiently(|| match to.symlink_metadata() {
                Ok(_) => Err(io::ErrorKind::AlreadyExists.into()),
                Err(_) => fs::rename(from, to),
            })
        }
        result => result,
    }
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn rename_specially(from: &Path, to: &Path, swap: bool) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;
    match renameat_with(CWD, from, CWD, to, if swap { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE })
    {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Err(io::ErrorKind::Unsupported.into()),
        result => Ok(result?),
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn rename_specially(_: &Path, _: &Path, _: bool) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Whether another machine may change what is under `folder`, which causes no event here.
#[cfg(target_os = "linux")]
pub fn is_remote(folder: &Path) -> bool {
    // NFS, SMB, CIFS, SMB2, FUSE and virtiofs, 9P, Ceph, AFS and VirtualBox, as in statfs(2).
    const SHARED: [u32; 9] = [
        0x6969,
        0x517b,
        0xff53_4d42,
        0xfe53_4d42,
        0x6573_5546,
        0x0102_1997,
        0x00c3_6400,
        0x5346_414f,
        0x786f_4256,
    ];
    rustix::fs::statfs(folder).is_ok_and(|found| SHARED.contains(&(found.f_type as u32)))
}

#[cfg(target_vendor = "apple")]
pub fn is_remote(folder: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|found| found.f_flags & MNT_LOCAL == 0)
}

/// Resolving a path turns a mapped drive into the share behind it.
#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub fn is_remote(folder: &Path) -> bool {
    use std::path::{Component, Prefix};
    matches!(folder.components().next(), Some(Component::Prefix(prefix))
        if matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..)))
}

/// Only on Linux does a thread have a niceness of its own. Elsewhere it would slow the whole process.
pub fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(None, 19);
}

/// Opens an address or a file in the program that the user has for it.
pub fn open(target: &std::ffi::OsStr) -> io::Result<()> {
    let (program, before): (&str, &[&str]) = match std::env::consts::OS {
        "macos" => ("open", &[]),
        "windows" => ("rundll32", &["url.dll,FileProtocolHandler"]),
        _ => ("xdg-open", &[]),
    };
    let quiet = std::process::Stdio::null;
    let mut opener = Command::new(program)
        .args(before)
        .arg(target)
        .stdin(quiet())
        .stdout(quiet())
        .stderr(quiet())
        .spawn()?;
    std::thread::spawn(move || opener.wait());
    Ok(())
}

/// A process, told from a later one with its number by when it started.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Process {
    pub id: u32,
    started: u64,
}

impl Process {
    /// `None` if it has exited, or the system doesn't tell. The fields are those of proc_pid_stat(5).
    fn with_id(id: u32) -> Option<Self> {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        Some(Self { id, started: fields.nth(18)?.parse().ok()? })
    }

    /// The program that ran this one, perhaps through a shell or two, if it is called `name`.
    pub fn of_caller(name: &str) -> Option<Self> {
        for id in ancestors().take(4) {
            let line = std::fs::read_to_string(format!("/proc/{id}/cmdline")).ok()?;
            let mut words = line.split('\0').filter(|word| !word.starts_with('-'));
            let program = words.next()?;
            if !program.ends_with("sh") {
                let script = words.next().filter(|_| program.ends_with("node"));
                return Self::with_id(id).filter(|_| script.unwrap_or(program).contains(name));
            }
        }
        None
    }

    pub fn is_alive(self) -> bool {
        Self::with_id(self.id) == Some(self)
    }
}

/// The processes above this one, from its parent up, as far as the system tells.
pub fn ancestors() -> impl Iterator<Item = u32> {
    #[cfg(unix)]
    let parent = Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    let parent = None;
    std::iter::successors(parent, |process: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    })
}
