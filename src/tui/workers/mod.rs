//! Carries out effects, each on a thread of its own, and answers with messages.

mod directory;
mod log;
mod pages;
mod save;

use std::panic::AssertUnwindSafe;
use std::sync::mpsc::Sender;

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Settings;
use super::message::{Answer, Effect, Flag, Message, Ticket};
use super::views::picker;

pub struct Workers {
    sender: Sender<Message>,
    settings: Settings,
}

/// A worker's line back to the main thread.
#[derive(Clone)]
struct Reply {
    ticket: Ticket,
    sender: Sender<Message>,
}

impl Reply {
    /// Says whether the work is still wanted.
    fn send(&self, answer: Answer) -> bool {
        self.sender
            .send(Message::Answer(self.ticket.clone(), answer))
            .is_ok()
            && self.ticket.is_wanted()
    }

    /// Waits that long, and then for as long as following is off, unless the work is called off.
    fn pause(&self, time: Duration, following: &Flag) {
        let until = Instant::now() + time;
        while self.ticket.is_wanted() && (Instant::now() < until || !following.is_set()) {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Workers {
    pub fn new(sender: Sender<Message>, settings: &Settings) -> Self {
        Self {
            sender,
            settings: settings.clone(),
        }
    }

    pub fn sender(&self) -> Sender<Message> {
        self.sender.clone()
    }

    /// Gives back an effect that needs the terminal.
    pub fn start(&self, effect: Effect) -> Option<Effect> {
        let settings = self.settings.clone();
        match effect {
            Effect::Open(ticket, root, choice, following) => self.spawn(ticket, move |reply| {
                directory::open(reply, &root, &choice, &following, &settings)
            }),
            Effect::OpenEntry(ticket, directory, name) => self.spawn(ticket, move |reply| {
                directory::open_entry(reply, &directory, &name)
            }),
            Effect::Outcomes(ticket, listings, known) => self.spawn(ticket, move |reply| {
                directory::outcomes(reply, listings, &known)
            }),
            Effect::Load(ticket, log, following) => self.spawn(ticket, move |reply| {
                log::load(reply, *log, &following, &settings)
            }),
            Effect::Build(ticket, build) => self.spawn(ticket, |reply| pages::build(reply, *build)),
            Effect::Save {
                ticket,
                path,
                shown,
                scene,
                overwrite,
            } => self.spawn(ticket, move |reply| {
                save::save(reply, path, shown, &scene, overwrite)
            }),
            Effect::Dialog(ticket, directory) => self.spawn(ticket, |reply| {
                let picked = rfd::FileDialog::new()
                    .set_title("Open a Spark event log")
                    .set_directory(directory)
                    .pick_file();
                reply.send(
                    picked.map_or(Answer::Failed("No file was picked".into()), Answer::Picked),
                );
                Ok(())
            }),
            Effect::Remember(source) => settings
                .cache
                .iter()
                .for_each(|cache| picker::remember(cache, &source)),
            other => return Some(other),
        }
        None
    }

    /// An error or a panic comes back as an answer, so that nothing waits for ever.
    fn spawn(&self, ticket: Ticket, work: impl FnOnce(&Reply) -> Result<()> + Send + 'static) {
        let reply = Reply {
            ticket,
            sender: self.sender.clone(),
        };
        std::thread::spawn(move || {
            match std::panic::catch_unwind(AssertUnwindSafe(|| work(&reply))) {
                Ok(Ok(())) => true,
                Ok(Err(error)) => reply.send(Answer::Failed(format!("{error:#}"))),
                Err(panic) => {
                    let message = panic
                        .downcast_ref::<String>()
                        .map(String::as_str)
                        .or(panic.downcast_ref().copied());
                    reply.send(Answer::Failed(format!(
                        "internal error: {}",
                        message.unwrap_or("a worker panicked")
                    )))
                }
            }
        });
    }
}
