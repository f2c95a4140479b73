# Runs programs one after another and returns what each printed. Changes nothing.
@{ results = @(foreach ($program in $in.programs) {
    if (-not [IO.File]::Exists($program.path)) { @{ missing = $true } }
    elseif (Test-MayRun $program.path) { Invoke-Program $program } else { @{ untrusted = $true } }
}) }
