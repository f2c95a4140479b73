# Stands before the scripts that change something.

# Virus scanners hold fresh files open for a moment.
function Invoke-Patiently($Action) {
    foreach ($pause in 100, 400, 1000, 2000, 4000, 8000) {
        try { return & $Action } catch [IO.IOException], [UnauthorizedAccessException] { Start-Sleep -Milliseconds $pause }
    }
    & $Action
}

function New-Parent($Path) { $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Path)) }

# Controllers take turns. Dispose of the result to let the next one in.
function Wait-Turn {
    $path = "$($in.home)\jobs\turn.lock"
    New-Parent $path
    for ($tries = 1; ; $tries++) {
        try { return [IO.File]::Open($path, 'OpenOrCreate', 'ReadWrite', 'None') }
        catch [IO.IOException] { if ($tries -eq 500 -or $_.Exception.GetBaseException().HResult -ne 0x80070020) { throw } }
        Start-Sleep -Milliseconds 200
    }
}

# Windows can fail with the old file renamed and the new one not yet. Then the old one takes its name again.
function Remove-Draft($Draft) {
    $path = $Draft -replace '[.](gpulab-)?old[.]new$'
    if ($path -ne $Draft -and [IO.File]::Exists($Draft) -and -not (Test-There $path)) { Invoke-Patiently { [IO.File]::Move($Draft, $path) } }
    Remove-Path $Draft
}

# After a power cut the file is the old one or the new one, whole. $Written is called with the draft.
function Write-Bytes($Path, [byte[]]$Bytes, $Written) {
    $draft, $old = "$Path.gpulab.new", "$Path.gpulab-old.new"
    New-Parent $Path
    try {
        $stream = [IO.File]::Create($draft)
        try { $stream.Write($Bytes, 0, $Bytes.Length); $stream.Flush($true) } finally { $stream.Dispose() }
        if ($Written) { & $Written $draft }
        Invoke-Patiently {
            # Given no name for the old file, Windows makes one up, and leaves it behind if it fails.
            if ([IO.File]::Exists($Path)) { [IO.File]::Replace($draft, $Path, $old) } else { [IO.File]::Move($draft, $Path) }
        }
    } finally { Remove-Draft $old; Remove-Draft $draft }
}

function Write-Text($Path, $Text) { Write-Bytes $Path $utf8.GetBytes($Text) }

function Move-Folder($From, $To) {
    New-Parent $To
    Invoke-Patiently { [IO.Directory]::Move($From, $To) }
}

# Only for what gpulab has just written, or keeps under a name of its own. All else goes through keeping.ps1.
# .NET removes a junction without following it; Remove-Item in 5.1 would follow.
function Remove-Path($Path) {
    Invoke-Patiently {
        if ([IO.File]::Exists($Path)) {
            [IO.File]::SetAttributes($Path, 'Normal')
            [IO.File]::Delete($Path)
        } elseif ([IO.Directory]::Exists($Path)) {
            # The prefix lifts the limit of 260 characters, which torch's files exceed.
            try { [IO.Directory]::Delete("\\?\$Path", $true) }
            catch [UnauthorizedAccessException] {
                foreach ($file in [IO.Directory]::GetFiles("\\?\$Path", '*', 'AllDirectories')) { [IO.File]::SetAttributes($file, 'Normal') }
                [IO.Directory]::Delete("\\?\$Path", $true)
            }
        }
    }
}

# A new ACL does not make safe what students have put there already. With `judged`, the survey checks each file.
function Protect-Path($Item) {
    if (-not [IO.File]::Exists($Item.path)) { $null = [IO.Directory]::CreateDirectory($Item.path) }
    if (Test-Link $Item.path) { throw "$($Item.path) is a link" }
    $wasOpen = -not $Item.judged -and -not (Test-Trusted $Item.path)
    $refusal = "standard users can write to $($Item.path), and it is not empty"
    if ($wasOpen -and ([IO.File]::Exists($Item.path) -or (Test-Filled $Item.path))) { throw $refusal }
    $acl = Get-Acl -LiteralPath $Item.path
    $acl.SetSecurityDescriptorSddlForm($Item.sddl, 'Access, Owner, Group')
    Set-Acl -LiteralPath $Item.path -AclObject $acl
    # Filled just now. It must not keep its name, or the next run would trust it.
    if ($wasOpen -and (Test-Filled $Item.path)) { Move-Folder $Item.path "$($Item.path).broken-$([DateTime]::UtcNow.Ticks)"; throw $refusal }
}

function Get-BackupPath($Name) {
    "$($in.home)\backup\$([DateTime]::UtcNow.ToString('yyyyMMdd-HHmmss-fff', [Globalization.CultureInfo]::InvariantCulture))-$Name"
}

function Backup-Value($Key, $Name) {
    $stored = Read-Value $Key $Name
    if ($stored) { Write-Text (Get-BackupPath "$Name.json") (ConvertTo-Text @{ format_version = 1; key = $Key; name = $Name; stored = $stored }) }
    $stored
}

function Write-Value($Key, $Name, $Stored) {
    $opened = [Microsoft.Win32.Registry]::LocalMachine.CreateSubKey($Key)
    try {
        if ($null -eq $Stored) { $opened.DeleteValue($Name, $false) }
        elseif ($Stored.kind -eq 'DWord') { $opened.SetValue($Name, [int]$Stored.value, 'DWord') }
        else { $opened.SetValue($Name, [string]$Stored.value, [Microsoft.Win32.RegistryValueKind]$Stored.kind) }
        $opened.Flush()
    } finally { $opened.Dispose() }
}

# Installers rewrite PATH, some of them expanded or cut short. The journal brings it back after a power cut.
function Invoke-KeepingPath($Run) {
    $kept, $journal = (Backup-Value $environmentKey Path), "$($in.home)\journal\path.kept"
    if (-not $kept) { return & $Run }
    Write-Text $journal (ConvertTo-Text @{ format_version = 1; stored = $kept })
    try { & $Run } finally { Write-Value $environmentKey Path $kept; Remove-Path $journal }
}

# Notes that gpulab put something on this PC, so that it can take out that and nothing else.
function Save-Record($Record) { Write-Text "$($in.home)\records\$($Record.key).json" (ConvertTo-Text $Record) }

function Set-Awake([int]$Flags) {
    # Declared in memory: Add-Type would start a compiler for this one call.
    $assembly = [Reflection.Emit.AssemblyBuilder]::DefineDynamicAssembly([Reflection.AssemblyName]'Awake', 'Run')
    $type = $assembly.DefineDynamicModule('Awake').DefineType('Awake', 'Public')
    $type.DefinePInvokeMethod('SetThreadExecutionState', 'kernel32.dll', 'Public, Static, PinvokeImpl', 'Standard',
        [int], [Type[]]@([int]), 'Winapi', 'Auto').SetImplementationFlags('PreserveSig')
    $null = $type.CreateType()::SetThreadExecutionState($Flags)
}
