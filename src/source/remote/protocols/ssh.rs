//! Runs the system's `ssh` as a pipe to the server's SFTP subsystem. No shell there ever sees a
//! path.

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
use russh_sftp::protocol::{Status, StatusCode};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::oneshot;

use crate::source::remote::address::{Address, decoded};
use crate::source::remote::protocol::timeout_error;
use crate::source::remote::settings::settings;

/// How long a login may take while ssh can prompt. Someone may be looking for a password or a
/// hardware key.
const PROMPT_SECONDS: u64 = 300;
/// The size of a read that every server has to allow.
const LEAST_READ_BYTES: u64 = 32 << 10;
const MOST_READ_BYTES: u64 = 128 << 10;
/// These keep the user's own ssh settings from starting anything that outlives the connection.
const OPTIONS: [&str; 6] = [
    "ClearAllForwardings=yes",
    "ControlMaster=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "ServerAliveInterval=15",
    "ForkAfterAuthentication=no",
];

/// What ssh prints for a failure that another try would not cure.
const PERMANENT_FAILURES: [&str; 5] = [
    "Permission denied",
    "Host key",
    "Bad configuration",
    "bad configuration",
    "Too many authentication",
];

pub struct Ssh {
    /// The arguments of ssh that name the server.
    arguments: Vec<String>,
    may_prompt: AtomicBool,
    session: tokio::sync::Mutex<Option<Arc<Session>>>,
}

/// One running ssh.
pub struct Session {
    pub sftp: RawSftpSession,
    /// The most that one read may ask for.
    pub read_bytes: u64,
    /// Completes when ssh has ended, with its last message.
    last_message: Shared<BoxFuture<'static, String>>,
    is_broken: AtomicBool,
    /// Dropping it ends ssh.
    _keep_alive: oneshot::Sender<()>,
}

/// Whether a name is safe as an argument, and in the shell command that a ProxyCommand makes of it.
fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-:@".contains(c);
    !name.starts_with('-') && name.chars().all(is_plain)
}

fn timeout_seconds() -> u64 {
    settings().timeout.as_secs().max(1)
}

impl Ssh {
    pub fn new(address: &Address) -> Result<Self> {
        let (host, port) = address.host_and_port();
        let host = host.trim_matches(['[', ']']);
        let user = address.user.as_deref().map(decoded);
        ensure!(
            is_plain_name(host) && user.as_deref().is_none_or(is_plain_name),
            "that is not the name of a host or a user"
        );
        let mut arguments = Vec::new();
        if let Some(port) = port {
            ensure!(port.parse::<u16>().is_ok(), "its port is not a number");
            arguments.push(format!("-p{port}"));
        }
        if let Some(user) = user {
            arguments.push(format!("-l{user}"));
        }
        arguments.extend(["-s", "--", host, "sftp"].map(String::from));
        Ok(Self {
            arguments,
            may_prompt: AtomicBool::new(true),
            session: Default::default(),
        })
    }

    pub fn forbid_prompts(&self) {
        self.may_prompt.store(false, Relaxed);
    }

    /// The one connection, which is made again after it has broken.
    pub async fn session(&self) -> io::Result<Arc<Session>> {
        let mut current = self.session.lock().await;
        let session = match current.take() {
            Some(session) if !session.is_broken.load(Relaxed) => session,
            _ => Arc::new(self.connect().await?),
        };
        *current = Some(session.clone());
        Ok(session)
    }

    fn command(&self, may_prompt: bool) -> Command {
        let mut command = Command::new("ssh");
        command.args(["-a", "-x", "-T", "-oIgnoreUnknown=ForkAfterAuthentication"]);
        command.args(OPTIONS.map(|option| format!("-o{option}")));
        command.arg(format!("-oConnectTimeout={}", timeout_seconds()));
        if !may_prompt {
            command.arg("-oBatchMode=yes");
            command.env("SSH_ASKPASS_REQUIRE", "never");
        }
        command.args(&self.arguments);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        #[cfg(unix)]
        // SAFETY: the closure makes only bare system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                // A jump host's ssh does not inherit BatchMode, but it cannot ask without a
                // terminal either.
                if !may_prompt {
                    libc::setsid();
                }
                // On other systems ssh ends only when it finds its input closed.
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
        // The death signal is tied to the thread that starts the child. One of the runtime's
        // workers does it, since those live as long as the process.
        let spawned = tokio::spawn(async move { command.spawn() }).await?;
        let child =
            spawned.map_err(|error| io::Error::other(format!("ssh cannot be run: {error}")))?;
        let mut session = Session::over(child)?;
        let login_seconds = if may_prompt {
            PROMPT_SECONDS
        } else {
            2 * timeout_seconds()
        };
        session.start(login_seconds).await?;
        Ok(session)
    }
}

impl Session {
    fn over(mut ssh: Child) -> io::Result<Self> {
        let answers = ssh.stdout.take().ok_or(ErrorKind::BrokenPipe)?;
        let requests = ssh.stdin.take().ok_or(ErrorKind::BrokenPipe)?;
        let (keep_alive, dropped) = oneshot::channel();
        let supervisor = tokio::spawn(supervise(ssh, dropped));
        Ok(Self {
            sftp: RawSftpSession::new(tokio::io::join(answers, requests)),
            read_bytes: LEAST_READ_BYTES,
            last_message: supervisor.map(Result::unwrap_or_default).boxed().shared(),
            is_broken: AtomicBool::new(false),
            _keep_alive: keep_alive,
        })
    }

    /// Waits for the login, and agrees on the size of reads.
    async fn start(&mut self, login_seconds: u64) -> io::Result<()> {
        self.sftp.set_timeout(login_seconds);
        let version = self.ask(self.sftp.init()).await?;
        self.sftp.set_timeout(timeout_seconds());
        if version
            .extensions
            .contains_key(russh_sftp::extensions::LIMITS)
        {
            let limits = self.ask(self.sftp.limits()).await?;
            self.read_bytes = limits.max_read_len.clamp(LEAST_READ_BYTES, MOST_READ_BYTES);
        }
        Ok(())
    }

    /// Waits for the answer to a request, or for ssh to end. The end of a file or a listing is an
    /// error of the kind `UnexpectedEof`.
    pub async fn ask<T>(&self, request: impl Future<Output = Result<T, Error>>) -> io::Result<T> {
        let failure = match select(std::pin::pin!(request), self.last_message.clone()).await {
            Either::Left((Ok(answer), _)) => return Ok(answer),
            Either::Left((Err(Error::Status(status)), _)) => return Err(status_error(status)),
            Either::Left((Err(Error::Timeout), _)) => timeout_error(),
            Either::Left((Err(error), _)) => self.explain(error).await,
            Either::Right((message, _)) => exit_error(&message),
        };
        self.is_broken.store(true, Relaxed);
        Err(failure)
    }

    /// A garbled answer most often means that ssh is ending, and is about to say why.
    async fn explain(&self, error: Error) -> io::Error {
        match tokio::time::timeout(Duration::from_secs(1), self.last_message.clone()).await {
            Ok(message) => exit_error(&message),
            Err(_) => io::Error::other(format!(
                "the host does not speak SFTP, or prints at login ({error})"
            )),
        }
    }
}

/// Waits for ssh to end, or ends it once its session is dropped. Returns its last two lines.
async fn supervise(mut ssh: Child, dropped: oneshot::Receiver<()>) -> String {
    let mut previous = String::new();
    let mut last = String::new();
    if let Some(stderr) = ssh.stderr.take() {
        let listen = async {
            let mut lines = BufReader::new(stderr).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                previous = std::mem::take(&mut last);
                last = String::from_utf8_lossy(&line).trim().to_owned();
            }
        };
        select(std::pin::pin!(listen), dropped).await;
    }
    let _ = ssh.kill().await;
    format!("{previous} {last}").trim().into()
}

fn status_error(status: Status) -> io::Error {
    let kind = match status.status_code {
        StatusCode::Eof => ErrorKind::UnexpectedEof,
        StatusCode::NoSuchFile => ErrorKind::NotFound,
        StatusCode::PermissionDenied => ErrorKind::PermissionDenied,
        _ => ErrorKind::Other,
    };
    io::Error::new(kind, status.error_message)
}

/// The error for an ssh that has ended with this last message.
fn exit_error(message: &str) -> io::Error {
    if message.is_empty() {
        return io::Error::new(ErrorKind::NotConnected, "the ssh connection has ended");
    }
    if message.contains("subsystem request failed") {
        return io::Error::other("the host's sshd has SFTP turned off");
    }
    let is_permanent = PERMANENT_FAILURES
        .iter()
        .any(|words| message.contains(words));
    let kind = if is_permanent {
        ErrorKind::Other
    } else {
        ErrorKind::NotConnected
    };
    io::Error::new(kind, format!("ssh says: {message}"))
}
