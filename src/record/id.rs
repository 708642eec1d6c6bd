//! The ids of each kind of record, as types, so that one can't be passed for another.

use super::name::file_stem;

/// How many hex digits of its hash a checkpoint's id and file name hold.
pub const SHORT_HASH: usize = 12;

/// A string with a meaning of its own. It is stored and printed as the plain string.
macro_rules! text_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }

        impl From<&$name> for String {
            fn from(text: &$name) -> Self {
                text.0.clone()
            }
        }
    };
}

pub(super) use text_type;

text_type! {
    /// A task's own id, or its path while it has none.
    TaskId
}

text_type! {
    /// `C-` and the start of the checkpoint's hash.
    CheckpointId
}

text_type! {
    /// A message's own id, or its path if it was written by hand without one.
    MessageId
}

impl CheckpointId {
    pub fn of_hash(hash: &str) -> Self {
        Self(format!("C-{}", hash.get(..SHORT_HASH).unwrap_or(hash)))
    }

    /// The id that a checkpoint's file name claims.
    pub fn in_file_name(path: &str) -> Option<Self> {
        let (_, hash) = file_stem(path).rsplit_once('-')?;
        let is_hash = hash.len() == SHORT_HASH && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash.then(|| Self::of_hash(hash))
    }

    pub fn short_hash(&self) -> &str {
        self.trim_start_matches("C-")
    }
}
