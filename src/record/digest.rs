//! SHA-256, in the forms in which records hold it.

use std::io;

use sha2::{Digest, Sha256};

/// Short enough to read in front matter: 96 bits.
const DIGEST_LENGTH: usize = 24;

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..DIGEST_LENGTH / 2])
}

/// Hashes a file's bytes with CRLF read as LF, so that every checkout agrees on the result. As in
/// git, a file with a NUL near its start is binary, and is taken as it is.
#[derive(Default)]
pub struct Hasher {
    state: Sha256,
    is_binary: Option<bool>,
    holds_back_cr: bool,
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) -> &mut Self {
        if *self.is_binary.get_or_insert_with(|| bytes[..bytes.len().min(8000)].contains(&0))
            || bytes.is_empty()
        {
            self.state.update(bytes);
            return self;
        }
        if self.holds_back_cr && bytes[0] != b'\n' {
            self.state.update(b"\r");
        }
        self.holds_back_cr = bytes.ends_with(b"\r");
        let bytes = &bytes[..bytes.len() - usize::from(self.holds_back_cr)];
        let mut start = 0;
        for at in memchr::memmem::find_iter(bytes, b"\r\n") {
            self.state.update(&bytes[start..at]);
            start = at + 1;
        }
        self.state.update(&bytes[start..]);
        self
    }

    pub fn full_hash(&self) -> String {
        hex::encode(self.state.clone().chain_update(if self.holds_back_cr { "\r" } else { "" }).finalize())
    }

    pub fn digest(&self) -> String {
        self.full_hash()[..DIGEST_LENGTH].to_owned()
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
