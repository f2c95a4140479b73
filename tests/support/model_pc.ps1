# Runs gpulab's scripts on Linux for support/model_pc.py, one for each line of input. Programs are played by Python.
function Ask($Question) {
    [Console]::Out.WriteLine('ASK ' + (ConvertTo-Json -InputObject $Question -Depth 10 -Compress))
    ConvertFrom-Json -InputObject ([Console]::In.ReadLine())
}

# Called before each change to a file.
function Tick {
    if ($global:ticksLeft -gt 0 -and --$global:ticksLeft -eq 0) { $null = Ask @{ cut_power = $true } }
}

$global:standIns = {
    function Get-BootTime { '1' }
    function Read-Value { $null }
    function Write-Value { }
    function Set-Awake { }
    function Start-Sleep { }
    function Get-ScheduledTask { }
    function Receive-Ahead { }
    function Receive-File($File) { Ask @{ download = $File.path } }
    function Start-Program($Program) { Tick; Ask @{ program = $Program } }
    function Wait-Program($Started) { Tick; @{ exit_code = [int]$Started.exit_code; output = $Started.output; seconds = 0 } }
    function Protect-Path($Item) { if (-not (Test-There $Item.path)) { $null = [IO.Directory]::CreateDirectory($Item.path) } }
    function Get-Acl { @{ Sddl = 'O:BAG:SYD:PAI(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;0x1200a9;;;BU)' } }
}

$blocks = @{}
while ($line = [Console]::In.ReadLine()) {
    $order = ConvertFrom-Json -InputObject $line
    Set-Location $order.folder
    [Environment]::CurrentDirectory = $order.folder
    $global:ticksLeft = $order.ticks
    if ($order.script) { $blocks[$order.key] = [ScriptBlock]::Create($order.script) }
    $in = $order.arguments
    $reply = & $blocks[$order.key]
    [Console]::Out.WriteLine("DONE $($global:ticksLeft) $reply")
}
