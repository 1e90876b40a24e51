//! The commands print the registry's tables.

mod common;

use common::*;
use emberlog::testing::table::TableName;
use strum::VariantArray;

#[test]
fn each_table_is_printed_by_the_command_of_its_name() {
    let sandbox = Sandbox::new();
    let path = asset(EXECUTOR_LOST);
    let snapshot = load(&path, None).unwrap();
    for &name in TableName::VARIANTS {
        let command = match name {
            TableName::Findings => "diagnose",
            _ => <&str>::from(name),
        };
        let printed = sandbox.run(&[command, path.to_str().unwrap(), "--format", "csv"]);
        assert_eq!(printed.out, csv(&name.of(&snapshot)), "{command}");
    }
}
