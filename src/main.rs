//! The `viva` command.

fn main() -> std::process::ExitCode {
    viva::cli::main()
}
