//! The language server: the workspace for any editor, on standard input and output.

mod actions;
mod client;
mod commands;
mod completion;
mod diagnostics;
mod files;
mod lines;
mod navigation;
mod rename;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};

use lsp_server::{ErrorCode, Message, Notification, Request};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::workspace::Options;
use crate::{Error, Result};
use client::Client;
use commands::Running;
use files::{File, Files, Params};

enum Event {
    Message(Message),
    /// A record or the settings have changed on disk.
    Changed,
    Closed,
}

#[derive(PartialEq)]
enum Stage {
    Waiting,
    Serving,
    ShutDown,
}

struct Server {
    stage: Stage,
    files: Files,
    running: Running,
}

/// Until the client leaves. It is an error to leave without `shutdown`, as the protocol has it.
pub fn serve(options: Options) -> Result<()> {
    let (events, queue) = mpsc::channel();
    let mut server = Server::new(options, events.clone());
    std::thread::spawn(move || {
        client::read_all(|message| events.send(Event::Message(message)).is_ok());
        events.send(Event::Closed)
    });
    loop {
        // Diagnostics wait for a pause, so that no answer waits for them.
        let event = queue.try_recv().or_else(|_| {
            let _ = catch_unwind(AssertUnwindSafe(|| diagnostics::publish_outstanding(&mut server.files)));
            queue.recv()
        });
        match event.unwrap_or(Event::Closed) {
            Event::Closed => return Ok(()),
            Event::Changed => server.follow_change(),
            Event::Message(Message::Request(request)) => server.respond(request),
            Event::Message(Message::Notification(exit)) if exit.method == "exit" => {
                let early = || Error::failed("NO_SHUTDOWN", "the editor left without asking for a shutdown");
                return if server.stage == Stage::ShutDown { Ok(()) } else { Err(early()) };
            }
            // A notification has no answer, so one that can't be read is passed over.
            Event::Message(Message::Notification(notification)) => drop(server.take(notification)),
            Event::Message(Message::Response(_)) => {}
        }
    }
}

fn read<T: DeserializeOwned>(params: &Value) -> Result<T> {
    T::deserialize(params).map_err(|cause| Error::usage("USAGE", cause.to_string()))
}

impl Server {
    fn new(options: Options, events: Sender<Event>) -> Self {
        Self { stage: Stage::Waiting, files: Files::new(options, events), running: Running::default() }
    }

    fn respond(&mut self, Request { id, method, params }: Request) {
        let refusal = match (&self.stage, method.as_str()) {
            (Stage::Waiting, "initialize") => return client::reply(id, Ok(self.initialize(&params))),
            (Stage::Waiting, _) => (ErrorCode::ServerNotInitialized, "`initialize` comes first"),
            (Stage::ShutDown, _) | (_, "initialize") => {
                (ErrorCode::InvalidRequest, "it is too late for that")
            }
            (_, "shutdown") => {
                self.stage = Stage::ShutDown;
                return client::reply(id, Ok(Value::Null));
            }
            (_, "workspace/executeCommand") => return self.running.start(&self.files, id, &params),
            _ => match catch_unwind(AssertUnwindSafe(|| self.answer(&method, &params))) {
                Ok(Some(result)) => return client::reply(id, result),
                Ok(None) => (ErrorCode::MethodNotFound, "galpi doesn't have this method"),
                Err(_) => (ErrorCode::InternalError, "galpi failed on this request"),
            },
        };
        client::refuse(Some(id), refusal.0, refusal.1);
    }

    /// `None` for an unknown method. Outside a workspace every answer is null.
    fn answer(&mut self, method: &str, params: &Value) -> Option<Result<Value>> {
        let handler: fn(&File<'_>, &Params) -> Result<Value> = match method {
            "workspace/symbol" => {
                return Some(navigation::workspace_symbols(
                    &self.files,
                    params["query"].as_str().unwrap_or_default(),
                ));
            }
            "textDocument/completion" => completion::complete,
            "textDocument/definition" => navigation::definition,
            "textDocument/references" => navigation::references,
            "textDocument/hover" => navigation::hover,
            "textDocument/documentSymbol" => navigation::outline,
            "textDocument/inlayHint" => navigation::inlay_hints,
            "textDocument/prepareRename" => rename::prepare,
            "textDocument/rename" => rename::rename,
            "textDocument/codeAction" => actions::code_actions,
            "textDocument/codeLens" => actions::code_lenses,
            _ => return None,
        };
        let result = read(params).and_then(|params: Params| {
            self.files.with_file(&params.text_document.uri, |file| handler(file, &params))
        });
        Some(match result {
            // The diagnostics say so once, and not each request.
            Err(error) if error.code == "INVALID_SETTINGS" => Ok(Value::Null),
            result => result.map(Option::unwrap_or_default),
        })
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.files.client = Client::new(&params["capabilities"]);
        let folders =
            params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        for uri in folders.chain([&params["rootUri"]]).filter_map(Value::as_str) {
            self.files.join_workspace_of(uri);
        }
        self.stage = Stage::Serving;
        let capabilities = json!({
            "positionEncoding": self.files.client.encoding.name(),
            "textDocumentSync": {"openClose": true, "change": 2, "save": true},
            "completionProvider": {"triggerCharacters": ["[", "#", "(", "/", "-", "^"]},
            "definitionProvider": true,
            "referencesProvider": true,
            "hoverProvider": true,
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "inlayHintProvider": true,
            "renameProvider": {"prepareProvider": true},
            "codeActionProvider": true,
            "codeLensProvider": {},
            "executeCommandProvider": {"commands": commands::NAMES},
        });
        json!({"capabilities": capabilities, "serverInfo": {"name": "galpi", "version": env!("CARGO_PKG_VERSION")}})
    }

    fn take(&mut self, Notification { method, params }: Notification) -> Result<()> {
        #[derive(Deserialize)]
        struct Cancel {
            id: lsp_server::RequestId,
        }
        match method.as_str() {
            _ if self.stage != Stage::Serving => {}
            "textDocument/didOpen" => self.files.open(read(&params["textDocument"])?),
            "textDocument/didChange" => {
                self.files.change(read(&params["textDocument"])?, read(&params["contentChanges"])?)
            }
            "textDocument/didSave" => self.files.saved(&read::<Params>(&params)?.text_document.uri),
            "textDocument/didClose" => self.files.close(&read::<Params>(&params)?.text_document.uri),
            "$/cancelRequest" => self.running.cancel(&read::<Cancel>(&params)?.id),
            _ => {}
        }
        Ok(())
    }

    fn follow_change(&mut self) {
        if self.stage == Stage::Serving {
            self.files.doubt_all();
            self.files.client.refresh();
        }
    }
}
