# For tests/acceptance: the cards, the running driver and the system's variables. Shares only common.ps1 with the survey.
$smi = @("$env:SystemRoot\System32\nvidia-smi.exe", "$env:ProgramFiles\NVIDIA Corporation\NVSMI\nvidia-smi.exe" |
    Where-Object { [IO.File]::Exists($_) })
$listed = @{ missing = $true }
if ($smi.Count) {
    # Older drivers refuse the first query.
    foreach ($fields in 'pci.device_id,driver_version,compute_cap', 'pci.device_id,driver_version') {
        $listed = Invoke-Program @{ path = $smi[0]; arguments = "--query-gpu=$fields --format=csv,noheader"; seconds = 60 }
        if ($listed.exit_code -eq 0) { break }
    }
}
$variables = @{}
foreach ($name in $in.variables) {
    $stored = Read-Value $environmentKey $name
    $variables[$name] = $stored.value
    if ($stored.kind -eq 'ExpandString') { $variables[$name] = [Environment]::ExpandEnvironmentVariables($stored.value) }
}
@{
    windows = $env:SystemRoot; program_files = $env:ProgramFiles; program_data = $env:ProgramData; nvidia_smi = $listed; variables = $variables
    notebook = (Get-CimInstance -ClassName Win32_ComputerSystem).PCSystemType -eq 2
    cards = @(Get-CimInstance -ClassName Win32_PnPEntity -Filter "PNPDeviceID LIKE 'PCI\\VEN_10DE%'" |
        Where-Object { $_.CompatibleID -match 'CC_03' } | ForEach-Object { @{ id = $_.PNPDeviceID; name = $_.Name } })
}
