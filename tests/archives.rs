//! Archives that are unrelated, or too large, must cost neither disk nor memory.

mod common;

use std::io::{Cursor, Write};

use common::{BAD_RECORD, Run, Sandbox, encode, finish, text_of};
use zip::CompressionMethod::{Deflated, Stored};

type Files<'a> = [(&'a str, &'a [u8])];

const MIB: usize = 1 << 20;

fn zip(files: &Files, method: zip::CompressionMethod) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(method);
    for (name, bytes) in files {
        zip.start_file(*name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn tar_header(name: &str, size: usize, kind: tar::EntryType) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path(name).unwrap();
    header.set_size(size as u64);
    header.set_entry_type(kind);
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn tar(files: &Files) -> Vec<u8> {
    let mut tar = Vec::new();
    for (name, bytes) in files {
        tar.extend(tar_header(name, bytes.len(), tar::EntryType::Regular));
        tar.extend(*bytes);
        tar.resize(tar.len().next_multiple_of(512), 0);
    }
    tar.resize(tar.len() + 1024, 0);
    tar
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    encode::flush("zstd", bytes)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    encode::flush("gzip", bytes)
}

/// The start of a `.tar.zst`: one file of zeros. Another zstd frame of a tar may follow.
fn zeros_in_tar_zst(mebibytes: usize, kind: tar::EntryType) -> Vec<u8> {
    let header = zstd(&tar_header("zeros", mebibytes * MIB, kind));
    [header, zstd(&vec![0; MIB]).repeat(mebibytes)].concat()
}

/// Runs a command that fails if it writes any temporary file.
fn run_without_temporary_files(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let mut command = sandbox.command(arguments);
    for variable in ["TMPDIR", "TMP"] {
        command.env(variable, sandbox.path("absent"));
    }
    finish(&mut command)
}

/// The same files in each kind of archive and of nesting.
fn archives_of(files: &Files) -> Vec<(&'static str, Vec<u8>)> {
    let stray = b"x".repeat(3_000);
    let nest = |inner: &[u8]| tar(&[("stray", &stray), ("inner", inner)]);
    vec![
        ("tar", tar(files)),
        ("tar.zst", zstd(&tar(files))),
        ("tar.gz", gzip(&tar(files))),
        ("zip", zip(files, Deflated)),
        ("stored.zip", zip(files, Stored)),
        ("zip.gz", gzip(&zip(files, Deflated))),
        ("tar.zst.gz", gzip(&zstd(&tar(files)))),
        ("zip.tar.zst", zstd(&nest(&zip(files, Deflated)))),
        ("tgz.tar", nest(&gzip(&tar(files)))),
        ("tgz.zip", zip(&[("inner", &gzip(&tar(files)))], Deflated)),
        ("zip.zip", zip(&[("inner", &zip(files, Stored))], Deflated)),
    ]
}

#[test]
fn an_unrelated_archive_is_passed_over_without_being_unpacked() {
    let clicks = b"{\"Event\":\"click\"}\n".repeat(100);
    let files: &Files = &[
        ("clicks.json", &clicks),
        ("old.gz", &gzip(&clicks)),
        ("empty", b""),
    ];
    let log = text_of(BAD_RECORD);
    for (suffix, bytes) in archives_of(files) {
        let sandbox = Sandbox::new();
        sandbox.write("logs/app", &log);
        sandbox.write(&format!("logs/backup.{suffix}"), bytes);
        let arguments = ["ls", "logs", "--strict", "--format", "json"];
        let run = run_without_temporary_files(&sandbox, &arguments);
        run.expect(
            0,
            &format!("backup.{suffix} is an archive that holds no Spark event log"),
        );
        assert_eq!(run.json().as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_log_is_found_behind_other_files_in_any_archive_of_a_directory() {
    let log = gzip(&text_of(BAD_RECORD));
    let sandbox = Sandbox::new();
    let archives = archives_of(&[("README", b"Our logs"), ("run", &log)]);
    for (suffix, bytes) in &archives {
        sandbox.write(&format!("logs/bundle.{suffix}"), bytes);
    }
    let listed = sandbox.json(&["ls", "logs", "--strict"]);
    assert_eq!(listed.as_array().unwrap().len(), archives.len());
}

#[test]
fn the_search_of_an_archive_ends_unless_it_was_named() {
    let sandbox = Sandbox::new();
    let zeros = zeros_in_tar_zst(300, tar::EntryType::Regular);
    let log = zstd(&tar(&[("app", &text_of(BAD_RECORD))]));
    sandbox.write("logs/late.tar.zst", [zeros.as_slice(), &log].concat());
    run_without_temporary_files(&sandbox, &["ls", "logs"]).expect(
        0,
        "late.tar.zst is an archive with no Spark event log in its first 256 MiB",
    );
    let named = sandbox.json(&["ls", "logs/late.tar.zst"]);
    assert_eq!(named.as_array().unwrap().len(), 1);

    // Files that are no logs are not kept, even of an archive that was named.
    sandbox.write("backup.tar.zst", [zeros, zstd(&tar(&[]))].concat());
    run_without_temporary_files(&sandbox, &["ls", "backup.tar.zst"]).expect(
        2,
        "backup.tar.zst is an archive that holds no Spark event log",
    );
}

#[test]
fn an_archive_past_a_limit_is_refused_by_name() {
    let mut declared = zip(&[("app", &text_of(BAD_RECORD))], Deflated);
    let directory = memchr::memmem::rfind(&declared, b"PK\x01\x02").unwrap();
    declared[directory + 24..][..4].copy_from_slice(&(3u32 << 30).to_le_bytes());
    let long_name = zeros_in_tar_zst(900, tar::EntryType::GNULongName);
    let too_large = "it holds over 1.0 GiB, the limit for an archive of its size";
    let cases = [
        (
            "bomb.tar.zst",
            zeros_in_tar_zst(2_000, tar::EntryType::Regular),
            too_large,
        ),
        ("declared.zip", declared, too_large),
        (
            "name.tar.zst",
            long_name,
            "headers over the limit of 1.0 MiB",
        ),
    ];
    let sandbox = Sandbox::new();
    for (name, bytes, why) in cases {
        sandbox.write(name, bytes);
        run_without_temporary_files(&sandbox, &["jobs", name])
            .expect(2, name)
            .expect(2, why);
    }
}

#[test]
fn an_archive_with_too_many_names_is_refused() {
    // Each file is 64 new folders deep, and each folder costs a copy of its path.
    let folders = format!("{}/", "f".repeat(900)).repeat(64);
    let names: Vec<_> = (0..200)
        .map(|number| format!("{number}{folders}a"))
        .collect();
    let files: Vec<_> = names
        .iter()
        .map(|name| (name.as_str(), b"".as_slice()))
        .collect();
    let sandbox = Sandbox::new();
    sandbox.write("names.zip", zip(&files, Stored));
    sandbox
        .run(&["ls", "names.zip"])
        .expect(2, "its list of files takes over 256 MiB");
}

#[test]
fn a_wrong_checksum_at_the_end_of_a_compressed_tar_is_damage() {
    let mut bytes = gzip(&tar(&[("app", &text_of(BAD_RECORD))]));
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    let sandbox = Sandbox::new();
    sandbox.write("logs.tgz", bytes);
    sandbox
        .run(&["jobs", "logs.tgz", "--strict"])
        .expect(1, "cut short or damaged");
}
