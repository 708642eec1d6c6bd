//! The editor at the other end: what it can do, hearing it, and telling it.

use std::io::{self, BufRead, ErrorKind, Write};
use std::sync::atomic::{AtomicI32, Ordering};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value, json};

use super::lines::Encoding;
use crate::{Class, Error, Result};

const MAX_MESSAGE_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Default)]
pub struct Client {
    pub encoding: Encoding,
    pub renames_files: bool,
    shows_documents: bool,
    refreshes_hints: bool,
    refreshes_lenses: bool,
}

impl Client {
    pub fn new(capabilities: &Value) -> Self {
        let has = |path: &str| capabilities.pointer(path) == Some(&Value::Bool(true));
        let lists = |path: &str, name: &str| {
            capabilities
                .pointer(path)
                .and_then(Value::as_array)
                .is_some_and(|names| names.contains(&name.into()))
        };
        Self {
            encoding: if lists("/general/positionEncodings", "utf-8") {
                Encoding::Utf8
            } else {
                Encoding::Utf16
            },
            renames_files: lists("/workspace/workspaceEdit/resourceOperations", "rename"),
            shows_documents: has("/window/showDocument/support"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
        }
    }

    pub fn refresh(self) {
        if self.refreshes_hints {
            ask("workspace/inlayHint/refresh", Value::Null);
        }
        if self.refreshes_lenses {
            ask("workspace/codeLens/refresh", Value::Null);
        }
    }

    /// An editor that can't be asked to open a file is told where it is.
    pub fn show(self, uri: &str, path: &str) {
        if self.shows_documents {
            ask("window/showDocument", json!({"uri": uri, "takeFocus": true}))
        } else {
            say(path)
        }
    }
}

/// Until the input ends, or `take` has had enough. What can't be read is refused, and the next is read.
pub fn read_all(mut take: impl FnMut(Message) -> bool) {
    let mut input = io::stdin().lock();
    loop {
        match refuse_huge(&mut input).and_then(|()| Message::read(&mut input)) {
            Ok(Some(message)) => {
                if !take(message) {
                    return;
                }
            }
            Err(cause) if cause.kind() == ErrorKind::InvalidData => {
                refuse(None, ErrorCode::ParseError, "the message can't be read")
            }
            Ok(None) | Err(_) => return,
        }
    }
}

/// The library would make room for whatever length is announced.
fn refuse_huge(input: &mut impl BufRead) -> io::Result<()> {
    let line = input.fill_buf()?.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let length = str::from_utf8(line)
        .ok()
        .and_then(|line| line.strip_prefix("Content-Length: ")?.trim().parse::<usize>().ok());
    if length.is_some_and(|length| length > MAX_MESSAGE_BYTES) {
        input.skip_until(b'\n')?;
        return Err(ErrorKind::InvalidData.into());
    }
    Ok(())
}

/// If the editor has gone, the end of the input says so.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

pub fn reply(id: RequestId, result: Result<Value>) {
    match result {
        Ok(value) => send(Response::new_ok(id, value)),
        Err(error) if error.code == "USAGE" && error.class == Class::Usage => {
            refuse(Some(id), ErrorCode::InvalidParams, &error.message)
        }
        Err(error) => refuse(Some(id), ErrorCode::RequestFailed, &sentence(&error)),
    }
}

pub fn sentence(error: &Error) -> String {
    format!("{}. {}", error.message, error.hint).trim_end().to_owned()
}

pub fn refuse(id: Option<RequestId>, code: ErrorCode, message: &str) {
    if let Some(id) = id {
        return send(Response::new_err(id, code as i32, message.to_owned()));
    }
    // The library has no response without an id.
    let text =
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": code as i32, "message": message}}).to_string();
    let mut output = io::stdout().lock();
    let _ = write!(output, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| output.flush());
}

pub fn notify(method: &str, params: Value) {
    send(Notification::new(method.to_owned(), params));
}

pub fn say(message: &str) {
    const INFO: u8 = 3;
    show_message(INFO, message);
}

pub fn complain(error: &Error) {
    const ERROR: u8 = 1;
    show_message(ERROR, &sentence(error));
}

fn show_message(level: u8, message: &str) {
    notify("window/showMessage", json!({"type": level, "message": crate::record::text::printable(message)}));
}

/// Nothing waits for the answer.
fn ask(method: &str, params: Value) {
    static NEXT: AtomicI32 = AtomicI32::new(1);
    send(Request::new(NEXT.fetch_add(1, Ordering::Relaxed).into(), method.to_owned(), params));
}
