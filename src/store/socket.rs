//! How a command asks the watcher whether the index is current. Only Linux reports events in an
//! order that lets the watcher know, so elsewhere nobody listens and every command scans.

pub use system::*;

pub const NAME: &str = "socket";
/// The socket at which it gives the vector of a text, sooner than a new process could load the model.
pub const VECTORS: &str = "vectors";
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
    const MAX_BYTES: u64 = 64 << 10;

    /// A socket's path may have only 107 bytes, so its folder is named by an open handle.
    fn address(folder: &File, name: &str) -> String {
        format!("/proc/self/fd/{}/{name}", folder.as_raw_fd())
    }

    fn is_same_user(socket: impl AsFd) -> bool {
        net::sockopt::socket_peercred(socket).is_ok_and(|peer| peer.uid == rustix::process::geteuid())
    }

    fn connect(folder: &Path, name: &str) -> io::Result<UnixStream> {
        let folder = File::open(folder)?;
        // A stopped watcher's queue fills up, and connecting would then wait for ever.
        let socket = net::socket_with(
            AddressFamily::UNIX,
            SocketType::STREAM,
            SocketFlags::CLOEXEC | SocketFlags::NONBLOCK,
            None,
        )?;
        net::connect(&socket, &SocketAddrUnix::new(address(&folder, name))?)?;
        let stream = UnixStream::from(socket);
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        if is_same_user(&stream) { Ok(stream) } else { Err(io::ErrorKind::PermissionDenied.into()) }
    }

    /// Whether the watcher that listens in `folder` says that every edit saved so far is indexed.
    pub fn is_current(folder: &Path) -> bool {
        let mut answer = [0];
        connect(folder, super::NAME).and_then(|mut stream| stream.read_exact(&mut answer)).is_ok()
            && answer == [CURRENT]
    }

    /// The reply to `request`, if it comes in time.
    pub fn ask(folder: &Path, name: &str, request: &[u8]) -> Option<Vec<u8>> {
        let stream = connect(folder, name).ok()?;
        send_last(&stream, request)?;
        read_all(&stream)
    }

    fn send_last(stream: &UnixStream, bytes: &[u8]) -> Option<()> {
        let sent = net::send(stream, bytes, SendFlags::NOSIGNAL | SendFlags::DONTWAIT).ok()?;
        net::shutdown(stream, Shutdown::Write).ok().filter(|()| sent == bytes.len())
    }

    fn read_all(stream: &UnixStream) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        stream.set_read_timeout(Some(PATIENCE)).ok()?;
        stream.take(MAX_BYTES).read_to_end(&mut bytes).ok().map(|_| bytes)
    }

    pub struct Question(UnixStream);

    impl Question {
        /// Reads the request, and sends what `reply` makes of it.
        pub fn reply_with(self, reply: impl FnOnce(&[u8]) -> Option<Vec<u8>>) {
            if let Some(bytes) = read_all(&self.0).and_then(|request| reply(&request)) {
                send_last(&self.0, &bytes);
            }
        }

        /// Here connecting was the whole question.
        pub fn answer(self, is_current: bool) {
            let _ = net::send(&self.0, &[if is_current { CURRENT } else { b'n' }], SendFlags::NOSIGNAL);
        }
    }

    /// Listens until it is dropped.
    pub struct Listener(UnixListener);

    impl Listener {
        pub fn start(
            folder: &Path,
            name: &str,
            mut ask: impl FnMut(Question) + Send + 'static,
        ) -> io::Result<Option<Self>> {
            let listener = UnixListener::bind(address(&File::open(folder)?, name))?;
            std::fs::set_permissions(folder.join(name), std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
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

    pub fn ask(_: &Path, _: &str, _: &[u8]) -> Option<Vec<u8>> {
        None
    }

    pub struct Question;

    impl Question {
        pub fn reply_with(self, _: impl FnOnce(&[u8]) -> Option<Vec<u8>>) {}
        pub fn answer(self, _: bool) {}
    }

    pub enum Listener {}

    impl Listener {
        pub fn start(_: &Path, _: &str, _: impl FnMut(Question)) -> std::io::Result<Option<Self>> {
            Ok(None)
        }
    }
}
