//! How a command asks the watcher whether the index is current. Only Linux reports events in an
//! order that lets the watcher know, so elsewhere nobody listens and every command scans.

pub use system::*;

pub const NAME: &str = "socket";
pub const IS_SUPPORTED: bool = cfg!(target_os = "linux");

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::io::{self, Read};
    use std::os::fd::{AsFd, AsRawFd};
    use std::os::unix::net::{UnixListener, UnixStream};
    use std::path::Path;
    use std::time::Duration;

    use rustix::net::{self, AddressFamily, SendFlags, Shutdown, SocketAddrUnix, SocketFlags, SocketType};

    /// After this a watcher counts as stopped or swamped, and the command scans.
    const PATIENCE: Duration = Duration::from_millis(150);
    const CURRENT: u8 = b'y';

    /// A socket's path may have only 107 bytes, so its folder is named by an open handle.
    fn address(folder: &File) -> String {
        format!("/proc/self/fd/{}/{}", folder.as_raw_fd(), super::NAME)
    }

    fn is_same_user(socket: impl AsFd) -> bool {
        net::sockopt::socket_peercred(socket).is_ok_and(|peer| peer.uid == rustix::process::geteuid())
    }

    /// Whether the watcher that listens in `folder` says that every edit saved so far is indexed.
    pub fn is_current(folder: &Path) -> bool {
        let ask = || -> io::Result<bool> {
            let folder = File::open(folder)?;
            // A stopped watcher's queue fills up, and connecting would then wait for ever.
            let socket = net::socket_with(
                AddressFamily::UNIX,
                SocketType::STREAM,
                SocketFlags::CLOEXEC | SocketFlags::NONBLOCK,
                None,
            )?;
            net::connect(&socket, &SocketAddrUnix::new(address(&folder))?)?;
            let mut stream = UnixStream::from(socket);
            stream.set_nonblocking(false)?;
            stream.set_read_timeout(Some(PATIENCE))?;
            let mut answer = [0];
            Ok(is_same_user(&stream) && stream.read(&mut answer)? == 1 && answer == [CURRENT])
        };
        ask().unwrap_or(false)
    }

    /// Connecting is the whole question: nothing is ever read from a peer.
    pub struct Question(UnixStream);

    impl Question {
        pub fn answer(self, is_current: bool) {
            let _ = net::send(&self.0, &[if is_current { CURRENT } else { b'n' }], SendFlags::NOSIGNAL);
        }
    }

    /// Listens until it is dropped.
    pub struct Listener(UnixListener);

    impl Listener {
        pub fn start(
            folder: &Path,
            mut ask: impl FnMut(Question) + Send + 'static,
        ) -> io::Result<Option<Self>> {
            let listener = UnixListener::bind(address(&File::open(folder)?))?;
            std::fs::set_permissions(
                folder.join(super::NAME),
                std::os::unix::fs::PermissionsExt::from_mode(0o600),
            )?;
            let accepting = listener.try_clone()?;
            std::thread::spawn(move || {
                for stream in accepting.incoming() {
                    match stream {
                        Ok(stream) if is_same_user(&stream) => ask(Question(stream)),
                        Ok(_) => {}
                        // The listener has been shut down.
                        Err(error) if error.kind() == io::ErrorKind::InvalidInput => break,
                        // Out of file handles, say, until the questions so far are answered.
                        Err(_) => std::thread::sleep(PATIENCE),
                    }
                }
            });
            Ok(Some(Self(listener)))
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            let _ = net::shutdown(&self.0, Shutdown::Both);
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;

    pub fn is_current(_: &Path) -> bool {
        false
    }

    pub enum Question {}

    impl Question {
        pub fn answer(self, _: bool) {}
    }

    pub enum Listener {}

    impl Listener {
        pub fn start(_: &Path, _: impl FnMut(Question)) -> std::io::Result<Option<Self>> {
            Ok(None)
        }
    }
}
