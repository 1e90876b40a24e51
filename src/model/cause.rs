//! Finds the line of an error that says what really went wrong.

const PYTHON_TRACEBACK: &str = "Traceback (most recent call last):";
const PYTHON_DIRECT_CAUSE: &str = "The above exception was the direct cause";
const LONGEST_CAUSE: usize = 1_000;

/// The root exception's own line: the end of a `Caused by` chain or of a Python traceback, else the
/// first line without the scheduler's preamble.
pub fn root_cause(error: &str) -> String {
    let Some(root) = find_root(error) else {
        return "(no message)".into();
    };
    let mut cause = match root.continuation {
        Some(message) if root.line.starts_with("FetchFailed(") => message.to_owned(),
        Some(message) => format!("{} {message}", root.line),
        None => root.line.trim_end_matches(':').to_owned(),
    };
    cause.truncate(cause.floor_char_boundary(LONGEST_CAUSE));
    cause
}

/// The line that names an exception.
struct Root<'a> {
    line: &'a str,
    /// Some messages begin on the line after their class.
    continuation: Option<&'a str>,
}

impl<'a> Root<'a> {
    fn new(line: &'a str, next: Option<&'a str>) -> Self {
        let line = without_preamble(line).trim();
        let continuation = match next.map(str::trim) {
            Some(next) if line.ends_with([':', '=']) && !next.starts_with("at ") => Some(next),
            _ => None,
        };
        Self { line, continuation }
    }
}

/// Reads the lines in order. Each exception that is met is taken for the cause of the one before.
fn find_root(error: &str) -> Option<Root<'_>> {
    let is_from_py4j = error.contains("Py4JJavaError");
    let lines = error.lines().filter(|line| !line.trim().is_empty());
    let mut lines = lines.peekable();
    let mut root = None;
    let mut is_in_traceback = false;
    // Python prints a cause first, so the traceback after it is only that of its wrapper.
    let mut is_in_wrapper = false;
    while let Some(line) = lines.next() {
        let mut exception = None;
        if root.is_none() {
            exception = Some(without_preamble(line));
        } else if is_in_traceback && !line.starts_with([' ', '\t']) {
            // A traceback ends with its exception, which is its first line that is not indented.
            if !is_in_wrapper {
                exception = Some(line);
            }
            is_in_traceback = false;
            is_in_wrapper = false;
        } else if line.starts_with(PYTHON_DIRECT_CAUSE) {
            is_in_wrapper = true;
        } else if let Some(cause) = line.strip_prefix("Caused by: ") {
            exception = Some(cause);
        } else if is_from_py4j {
            // Py4J puts the Java exception on a line of its own, after a colon.
            exception = line.strip_prefix(": ");
        }
        is_in_traceback |= line.trim_end().ends_with(PYTHON_TRACEBACK);
        if let Some(exception) = exception {
            root = Some(Root::new(exception, lines.peek().copied()));
        }
    }
    root
}

/// Drops `Job aborted due to stage failure: … most recent failure: Lost task 3.3 … (host): `.
fn without_preamble(line: &str) -> &str {
    let line = after(line, "Job aborted due to stage failure: ").unwrap_or(line);
    let lost_task = after(line, "most recent failure: Lost task ");
    let task_error = lost_task.and_then(|rest| after(rest, "): "));
    match task_error.or(after(line, "Most recent failure reason: ")) {
        Some(error) if !error.is_empty() => error,
        _ => line,
    }
}

fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(marker)?;
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_java_chain_ends_at_its_last_cause() {
        let error = "a.Outer: wrapped\n\tat a.b(c:1)\nCaused by: a.Middle: x\n\
                     \tSuppressed: a.Side\n\tCaused by: a.No\n\
                     Caused by: java.io.IOException: disk full\n\tat a.b(c:2)\n\t... 3 more";
        assert_eq!(root_cause(error), "java.io.IOException: disk full");
    }

    #[test]
    fn a_python_traceback_ends_at_its_exception() {
        let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1\n    \
                         f()\nValueError: bad 'x'\n\n";
        let aborted = "Job aborted due to stage failure: Task 3 in stage 1.0 failed 4 times, \
                       most recent failure: \
                       Lost task 3.3 in stage 1.0 (TID 9) (host executor 1): a.PythonException: ";
        assert_eq!(
            root_cause(&format!(
                "{aborted}{traceback}\tat a.b(c:1)\n\nDriver stacktrace:"
            )),
            "ValueError: bad 'x'"
        );
        let chained = format!(
            "a.PythonException: {traceback}{PYTHON_DIRECT_CAUSE} of the following exception:\n\n\
             {PYTHON_TRACEBACK}\n  File \"b.py\", line 2\nRuntimeError: wrapped\n"
        );
        assert_eq!(root_cause(&chained), "ValueError: bad 'x'");
    }

    #[test]
    fn the_schedulers_preamble_is_dropped() {
        let error = "Job aborted due to stage failure: Task 0 in stage 0.0 failed 1 times, \
                     most recent failure: \
                     Lost task 0.0 in stage 0.0 (TID 0, localhost): \
                     java.lang.RuntimeException: got a 3\n\tat a.b(c:1)";
        assert_eq!(root_cause(error), "java.lang.RuntimeException: got a 3");
        assert_eq!(
            root_cause("FetchFailed(null, shuffleId=0, message=\na.Missing: output\n)"),
            "a.Missing: output"
        );
        assert_eq!(
            root_cause("a.Error: \nthe message\n\tat a.b(c:1)"),
            "a.Error: the message"
        );
    }
}
