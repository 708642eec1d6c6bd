//! Sending a message.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outbox::{self, Deed};
use crate::index::Role;
use crate::record::message::{Message, Purpose};
use crate::record::name::{fold, random_id};
use crate::record::text::{clip, one_line};
use crate::record::yaml::Node;
use crate::record::{ActorName, Document, Kind, MessageId, Ref, Task, TaskId};
use crate::workspace::Reader;
use crate::workspace::access::NewRecord;
use crate::workspace::arguments::require_text;
use crate::workspace::records::Changed;
use crate::{Error, Result, Workspace};

#[derive(Debug, Clone, Default, Args, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewMessage {
    /// The agent or person
    #[arg(long, value_name = "NAME")]
    pub to: String,
    /// The message; `-` reads standard input
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// work or reference
    #[arg(long, default_value = "work", value_parser = Purpose::parse)]
    #[serde(default)]
    pub purpose: Purpose,
    /// The task that it is about
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// The message that it answers
    #[arg(long, value_name = "ID")]
    pub reply_to: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sent {
    #[serde(flatten)]
    pub changed: Changed,
    pub to: ActorName,
    pub purpose: Purpose,
    pub is_new_recipient: bool,
}

impl NewMessage {
    pub fn run(&self, workspace: &Workspace) -> Result<Sent> {
        let id = random_id(Kind::Message);
        match self.deliver(workspace, &id) {
            Err(error) if outbox::stands_in(workspace, &error) => self.put_in_outbox(workspace, id),
            result => result,
        }
    }

    fn put_in_outbox(&self, workspace: &Workspace, id: String) -> Result<Sent> {
        let message = Self { text: workspace.mask_text(&self.text), ..self.clone() };
        let title = title_of(&message.text);
        let path = outbox::put(workspace, Deed::Send { id: id.clone(), message })?;
        let remark = "The main worktree can't be written from here. The message waits in this one, until galpi \
                      next runs outside the sandbox.";
        let changed = Changed {
            record: Ref { id, title, path },
            kind: Kind::Message,
            status: None,
            summary: "put in the outbox".to_owned(),
            now_ready: Vec::new(),
            remarks: vec![remark.to_owned()],
            records: Vec::new(),
        };
        Ok(Sent {
            changed,
            to: ActorName::new(one_line(&self.to)),
            purpose: self.purpose,
            is_new_recipient: false,
        })
    }

    /// Stores it under `id`, unless that has been done.
    pub(super) fn deliver(&self, workspace: &Workspace, id: &str) -> Result<Sent> {
        let (here, to) = (workspace.read(), ActorName::new(one_line(&self.to)));
        let limits = &here.mail()?.layout.settings.messages;
        self.require_sendable(&to, limits.max_bytes)?;
        let task = self.task.as_ref().map(|name| here.find::<Task>(name)).transpose()?;
        let session = workspace.write_mail()?;
        let home = &session.reader;
        if home.index.has_name(Kind::Message, Role::Id, &fold(id))? {
            let changed = Changed::new(&*home.find::<Message>(id)?, "sent");
            return Ok(Sent { changed, to, purpose: self.purpose, is_new_recipient: false });
        }
        let earlier = self.reply_to.as_ref().map(|name| home.find::<Message>(name)).transpose()?;
        if workspace.is_agent() {
            home.mail()?.mailbox(&to)?.require_room(limits, &to, self.purpose)?;
        }
        let is_known = knows(home, &to)? || workspace.caller().is(&to) || knows(&here, &to)?;
        let text = workspace.mask_text(&self.text);
        let new = NewRecord { kind: Kind::Message, id: id.to_owned(), title: title_of(&text) };
        let about = (task.map(|task| task.task_id()), earlier.map(|earlier| earlier.message_id()));
        let message =
            new.create::<Message>(&session, &self.document(workspace, &new.id, &to, &text, about)?)?;
        let mut changed = Changed::new(&message, "sent");
        if !is_known {
            changed.remarks.push(format!(
                "Nobody called `{to}` has been seen here before. Check the spelling; the message waits for that name."
            ));
        }
        Ok(Sent { changed, to, purpose: self.purpose, is_new_recipient: !is_known })
    }

    fn require_sendable(&self, to: &ActorName, max_bytes: usize) -> Result<()> {
        require_text(&self.text, "a message")?;
        if !to.bare().contains(char::is_alphanumeric) {
            return Err(
                Error::invalid("a message needs a recipient").hint("Give the name of an agent or a person.")
            );
        }
        if self.text.len() > max_bytes {
            let message = format!("the message has {} bytes, and the limit is {max_bytes}", self.text.len());
            let hint =
                "Put the text in a note, and send its id. The limit is messages.max_bytes in galpi.toml.";
            return Err(Error::refused("TOO_LARGE", message).hint(hint));
        }
        Ok(())
    }

    fn document(
        &self,
        workspace: &Workspace,
        id: &str,
        to: &ActorName,
        text: &str,
        (task, earlier): (Option<TaskId>, Option<MessageId>),
    ) -> Result<Document> {
        // The wait is counted in seconds, so the time is kept to the millisecond.
        let now = workspace.now();
        let created = now.strftime(if now.subsec_nanosecond() == 0 { "%FT%T%:z" } else { "%FT%T%.3f%:z" });
        let entries = [
            ("id", Node::from(id)),
            ("from", workspace.caller().name().into()),
            ("to", to.into()),
            ("purpose", self.purpose.to_string().into()),
            ("task", task.as_ref().map_or(Node::Null, Node::from)),
            ("reply_to", earlier.as_ref().map_or(Node::Null, Node::from)),
            ("created", created.to_string().into()),
        ];
        let document = Document::compose(Kind::Message, &entries, "")
            .and_then(|mut document| document.set_body(&Message::body_for(text)).map(|()| document));
        document.map_err(|problem| {
            Error::invalid(format!("the message can't be stored: {}", problem.message))
                .hint("Nothing was sent.")
        })
    }
}

fn title_of(text: &str) -> String {
    clip(&one_line(text), 80).into_owned()
}

/// Whether the settings or any record name them.
fn knows(reader: &Reader<'_>, name: &ActorName) -> Result<bool> {
    let key = name.key();
    let has_signed = |kind: Kind| reader.index.has_name(kind, Role::Actor, &key);
    Ok(reader.layout.settings.agents.keys().any(|agent| fold(agent) == key)
        || has_signed(Kind::Message)?
        || has_signed(Kind::Task)?
        || has_signed(Kind::Note)?)
}
