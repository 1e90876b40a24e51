//! Runs the system's `ssh` as a pipe to the far side's SFTP subsystem. No shell there ever sees a path.

use std::io::{self, ErrorKind};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either, Shared, select};
use russh_sftp::client::RawSftpSession;
use russh_sftp::client::error::Error;
use russh_sftp::protocol::StatusCode;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::source::remote::address::{Address, decoded};
use crate::source::remote::protocol::silent;
use crate::source::remote::settings::settings;

/// Someone may be looking for a password or a hardware key.
const PROMPT_SECONDS: u64 = 300;
/// What every server has to allow.
const LEAST_READ_BYTES: u64 = 32 << 10;
const MOST_READ_BYTES: u64 = 128 << 10;
/// These keep a user's settings for logins from starting anything that would outlive the connection.
const OPTIONS: [&str; 6] = [
    "ClearAllForwardings=yes",
    "ControlMaster=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "ServerAliveInterval=15",
    "ForkAfterAuthentication=no",
];

pub struct Ssh {
    /// Those that name the far side.
    arguments: Vec<String>,
    may_prompt: AtomicBool,
    session: tokio::sync::Mutex<Option<Arc<Session>>>,
}

pub struct Session {
    pub sftp: RawSftpSession,
    pub read_bytes: u64,
    /// The last that ssh said, once it has ended.
    ended: Shared<BoxFuture<'static, String>>,
    is_broken: AtomicBool,
    /// Dropping it ends ssh.
    _alive: tokio::sync::oneshot::Sender<()>,
}

impl Ssh {
    pub fn new(address: &Address) -> Result<Self> {
        let (host, port) = match address
            .host
            .rsplit_once(':')
            .filter(|_| !address.host.ends_with(']'))
        {
            Some((host, port)) => (host, Some(port)),
            None => (address.host.as_str(), None),
        };
        let (host, user) = (
            host.trim_matches(['[', ']']),
            address.user.as_deref().map(decoded),
        );
        // A ProxyCommand would put these into a shell's command line.
        let is_plain = |name: &str| {
            !name.starts_with('-')
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._-:@".contains(c))
        };
        ensure!(
            is_plain(host) && user.as_deref().is_none_or(is_plain),
            "that is not the name of a host or a user"
        );
        ensure!(
            port.is_none_or(|port| port.parse::<u16>().is_ok()),
            "its port is not a number"
        );
        let login = [
            port.map(|port| format!("-p{port}")),
            user.map(|user| format!("-l{user}")),
        ];
        let arguments = login
            .into_iter()
            .flatten()
            .chain(["-s", "--", host, "sftp"].map(String::from))
            .collect();
        Ok(Self {
            arguments,
            may_prompt: AtomicBool::new(true),
            session: Default::default(),
        })
    }

    pub(super) fn forbid_prompts(&self) {
        self.may_prompt.store(false, Relaxed);
    }

    /// The one connection, which is made again after it has broken.
    pub(super) async fn session(&self) -> io::Result<Arc<Session>> {
        let mut held = self.session.lock().await;
        match held
            .take()
            .filter(|session| !session.is_broken.load(Relaxed))
        {
            Some(session) => Ok(held.insert(session).clone()),
            None => Ok(held.insert(Arc::new(self.connect().await?)).clone()),
        }
    }

    fn command(&self, may_prompt: bool) -> Command {
        let mut command = Command::new("ssh");
        command.args(["-a", "-x", "-T", "-oIgnoreUnknown=ForkAfterAuthentication"]);
        command.args(OPTIONS.map(|option| format!("-o{option}")));
        command.arg(format!(
            "-oConnectTimeout={}",
            settings().timeout.as_secs().max(1)
        ));
        if !may_prompt {
            command
                .arg("-oBatchMode=yes")
                .env("SSH_ASKPASS_REQUIRE", "never");
        }
        command
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        #[cfg(unix)]
        // SAFETY: the closure makes only bare system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                // A jump host's ssh does not inherit BatchMode, but without a terminal it cannot ask either.
                if !may_prompt {
                    libc::setsid();
                }
                // Elsewhere ssh ends when it finds its input closed.
                #[cfg(target_os = "linux")]
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
                Ok(())
            });
        }
        command
    }

    async fn connect(&self) -> io::Result<Session> {
        let may_prompt = self.may_prompt.load(Relaxed);
        let mut command = self.command(may_prompt);
        // The death signal is tied to the thread that starts the child, so a worker does, which lives to the end.
        let started = tokio::spawn(async move { command.spawn() }).await?;
        let mut child =
            started.map_err(|error| io::Error::other(format!("ssh cannot be run: {error}")))?;
        let pipes = child
            .stdout
            .take()
            .zip(child.stdin.take())
            .ok_or(ErrorKind::BrokenPipe)?;
        let (_alive, dropped) = tokio::sync::oneshot::channel();
        let ended = tokio::spawn(watch(child, dropped))
            .map(Result::unwrap_or_default)
            .boxed()
            .shared();
        let sftp = RawSftpSession::new(tokio::io::join(pipes.0, pipes.1));
        let mut session = Session {
            sftp,
            read_bytes: LEAST_READ_BYTES,
            ended,
            is_broken: false.into(),
            _alive,
        };
        let seconds = settings().timeout.as_secs().max(1);
        session.sftp.set_timeout(if may_prompt {
            PROMPT_SECONDS
        } else {
            2 * seconds
        });
        let version = session.ask(session.sftp.init()).await?;
        session.sftp.set_timeout(seconds);
        if version
            .extensions
            .contains_key(russh_sftp::extensions::LIMITS)
        {
            let limits = session.ask(session.sftp.limits()).await?;
            session.read_bytes = limits.max_read_len.clamp(LEAST_READ_BYTES, MOST_READ_BYTES);
        }
        Ok(session)
    }
}

/// Waits for ssh to end, or ends it, and returns its last two lines.
async fn watch(mut child: Child, dropped: tokio::sync::oneshot::Receiver<()>) -> String {
    let mut said = Vec::new();
    if let Some(stderr) = child.stderr.take() {
        let listen = async {
            let mut lines = BufReader::new(stderr).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                said.drain(..said.len().saturating_sub(1));
                said.push(String::from_utf8_lossy(&line).trim().to_owned());
            }
        };
        select(std::pin::pin!(listen), dropped).await;
    }
    let _ = child.kill().await;
    said.join(" ").trim().into()
}

fn parting(said: &str) -> io::Error {
    const LASTING: [&str; 5] = [
        "Permission denied",
        "Host key",
        "Bad configuration",
        "bad configuration",
        "Too many authentication",
    ];
    match said {
        _ if said.contains("subsystem request failed") => {
            io::Error::other("the host's sshd has SFTP turned off")
        }
        _ if LASTING.iter().any(|words| said.contains(words)) => {
            io::Error::other(format!("ssh says: {said}"))
        }
        "" => io::Error::new(ErrorKind::NotConnected, "the ssh connection has ended"),
        _ => io::Error::new(ErrorKind::NotConnected, format!("ssh says: {said}")),
    }
}

impl Session {
    /// The end of a file or a listing is an error of the kind `UnexpectedEof`.
    pub async fn ask<T>(&self, request: impl Future<Output = Result<T, Error>>) -> io::Result<T> {
        let failure = match select(std::pin::pin!(request), self.ended.clone()).await {
            Either::Left((Ok(answer), _)) => return Ok(answer),
            Either::Left((Err(Error::Status(status)), _)) => {
                let kind = match status.status_code {
                    StatusCode::Eof => ErrorKind::UnexpectedEof,
                    StatusCode::NoSuchFile => ErrorKind::NotFound,
                    StatusCode::PermissionDenied => ErrorKind::PermissionDenied,
                    _ => ErrorKind::Other,
                };
                return Err(io::Error::new(kind, status.error_message));
            }
            Either::Left((Err(Error::Timeout), _)) => silent(),
            Either::Left((Err(error), ended)) => {
                match tokio::time::timeout(Duration::from_secs(1), ended).await {
                    Ok(said) => parting(&said),
                    Err(_) => io::Error::other(format!(
                        "the host does not speak SFTP, or prints at login ({error})"
                    )),
                }
            }
            Either::Right((said, _)) => parting(&said),
        };
        self.is_broken.store(true, Relaxed);
        Err(failure)
    }
}
