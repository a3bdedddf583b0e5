//! Spellings of flags that a snapshot's one line and one file cannot show.

use spirv_kit_cli::{MemoryHost, Tool};

const SHADER: &str = include_str!("../../../test-data/examples/lighting.spvasm");

fn output(tool: Tool, line: &str) -> Result<Vec<u8>, String> {
    let host = MemoryHost::default()
        .with_file("in", SHADER)
        .with_file(
            "all",
            "\u{feff}# Options too\r\n--max-id-bound 900 --preserve-bindings\r\n-O\t--switch-descriptorset 0:2\r\n",
        )
        .with_file("nested", "-Oconfig=all");
    if tool.parse(line.split(' ').chain(["in", "-o", "-"])).run(&host) == 0 {
        Ok(host.stdout())
    } else {
        Err(host.stderr())
    }
}

#[test]
fn a_config_file_stands_for_its_flags() {
    let spelt = output(Tool::Opt, "--strip-debug --preserve-bindings --O --switch-descriptorset=0:2").unwrap();
    assert_eq!(output(Tool::Opt, "--strip-debug -Oconfig=all").unwrap(), spelt);
    assert!(output(Tool::Opt, "-Oconfig=nested").unwrap_err().contains("another -Oconfig"));
    assert!(output(Tool::Opt, "-Oconfig=absent").unwrap_err().contains("cannot read absent"));
}

#[test]
fn a_switch_may_have_a_value() {
    let [on, off] = ["--raw-id", "--no-color"].map(|line| output(Tool::Dis, line).unwrap());
    assert_eq!(output(Tool::Dis, "--no-header=false --raw-id=true").unwrap(), on);
    assert_eq!(output(Tool::Dis, "--no-header=false --raw-id=false").unwrap(), off);
    assert_ne!(output(Tool::Dis, "--no-header=true").unwrap(), off);
}
