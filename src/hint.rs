//! What to do next, as data. Each front end words a call for its own user: as a command, a tool
//! call or a link.

use std::fmt;

/// Text, with calls of galpi's operations in it. It displays as on the command line.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hint(Vec<Part>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Text(String),
    Call(Call),
}

/// An operation with its arguments, under the names that the command line gives them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Call(Vec<Word>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Word {
    /// A command's name, an `--option`, or a placeholder such as `TEXT`.
    Fixed(&'static str),
    /// Users' text, which is never read as any of those.
    Value(String),
}

/// How a front end puts a hint to its user.
pub type Wording = fn(&Hint) -> String;

/// Each `{}` takes the next argument, which is text or a [`Call`].
macro_rules! hint {
    ($template:literal $(, $part:expr)* $(,)?) => {
        $crate::hint::Hint::new($template, vec![$($crate::hint::Part::from($part)),*])
    };
}

/// `call!("task start {} --take", id)`: each `{}` is one value.
macro_rules! call {
    ($template:literal $(, $value:expr)* $(,)?) => {
        $crate::hint::Call::new($template, vec![$($value.to_string()),*])
    };
}

pub(crate) use {call, hint};

impl Hint {
    pub fn new(template: &'static str, parts: Vec<Part>) -> Self {
        let mut texts = template.split("{}").map(Part::from);
        let mut all = Vec::from_iter(texts.next());
        for (part, text) in parts.into_iter().zip(texts) {
            all.extend([part, text]);
        }
        Self(all)
    }

    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    pub fn followed_by(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub fn worded(&self, word_call: impl Fn(&Call) -> String) -> String {
        let word = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Call(call) => word_call(call),
        };
        self.0.iter().map(word).collect()
    }
}

impl Call {
    pub fn new(template: &'static str, values: Vec<String>) -> Self {
        let mut values = values.into_iter();
        let word = |word| match word {
            "{}" => Word::Value(values.next().unwrap_or_default()),
            fixed => Word::Fixed(fixed),
        };
        Self(template.split(' ').map(word).collect())
    }

    pub fn with(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// The words after `command`, if this is a call of it.
    pub fn arguments_of(&self, command: &'static str) -> Option<&[Word]> {
        self.0.strip_prefix(&Self::new(command, Vec::new()).0[..])
    }
}

impl Word {
    /// The name in `--name`.
    pub fn option(&self) -> Option<&'static str> {
        match self {
            Self::Fixed(text) => text.strip_prefix("--"),
            Self::Value(_) => None,
        }
    }
    pub fn as_str(&self) -> &str {
        match self {
            Self::Fixed(text) => text,
            Self::Value(text) => text,
        }
    }
}

impl<T: Into<String>> From<T> for Part {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl From<Call> for Part {
    fn from(call: Call) -> Self {
        Self::Call(call)
    }
}

impl<T: Into<Part>> From<T> for Hint {
    fn from(part: T) -> Self {
        Self(vec![part.into()])
    }
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("galpi")?;
        self.0.iter().try_for_each(|word| match word {
            Word::Fixed(text) => write!(formatter, " {text}"),
            Word::Value(text) => write!(formatter, " {}", shell_word(text)),
        })
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.worded(Call::to_string))
    }
}

impl serde::Serialize for Hint {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// `word` as it must be typed in a shell.
pub fn shell_word(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:@=+,".contains(c)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn users_text_stays_one_value_and_fills_no_placeholder() {
        let hint = hint!("{} is held: {}.", "a {} b", call!("task start {} --take", "it's; rm {}"));
        assert_eq!(hint.to_string(), r"a {} b is held: galpi task start 'it'\''s; rm {}' --take.");
    }
}
