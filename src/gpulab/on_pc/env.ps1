# Job: builds an env at its final path, with a way back. Without `$in.programs` it only settles an unfinished build.
# With `$in.in_place` it runs the programs on the env as it stands.

# The journal exists from before the old env moves until the new one has passed and has its record.
function Complete-Build {
    $text = Read-Text $in.journal
    if (-not $text) { return }
    $journal = ConvertFrom-Json -InputObject $text
    if ($journal.record) {
        Save-Record $journal.record
    } elseif (Test-HalfBuilt $journal) {
        # Half an env has no seal, and someone may have put their own in its place since.
        Remove-Claimed @{ path = $journal.prefix; whole_to = $in.unfinished }
        if ($journal.old) { Move-Aside $journal.old $journal.prefix }
    }
    Remove-Path $in.journal
}

function Invoke-Programs {
    foreach ($file in $in.lists) { Write-Text $file.path $file.text }
    foreach ($program in $in.programs) { if ((Invoke-Logged $program) -ne 0) { return $false } }
    $true
}

function Get-WheelFiles($Wheel) {
    Add-Type -AssemblyName System.IO.Compression.FileSystem
    $zip = [IO.Compression.ZipFile]::OpenRead($Wheel)
    try { foreach ($entry in $zip.Entries) { "Lib/site-packages/$($entry.FullName)".Replace('/', '\') } } finally { $zip.Dispose() }
}

# A package that pip put there by hand is replaced, as the plan says. Any other stranger in pip's way is kept.
function Update-InPlace($Claim) {
    $strangers = @(Get-Strangers $Claim)
    $inTheWay = New-Set @(foreach ($file in $in.files) { Get-WheelFiles $file.path })
    $installed = @(foreach ($record in $in.in_place.records) {
        $sizes = @{}
        Read-WheelFiles $record $sizes
        @{ sizes = $sizes; time = [IO.File]::GetLastWriteTimeUtc($record).Ticks }
    })
    foreach ($stamp in $strangers) {
        $name, $size, $time = $stamp.Split('|')
        $goes, $isPips = $inTheWay[$name], $false
        foreach ($wheel in $installed) {
            if ($null -eq $wheel.sizes[$name]) { continue }
            $goes, $isPips = $true, ((Test-Listed $wheel.sizes $name $size) -and [long]$time -le $wheel.time)
        }
        if ($goes -and -not $isPips) { Copy-Aside "$($Claim.path)\$name" }
    }
    $null = Invoke-Programs
    Save-Seal $Claim.path $strangers
}

Complete-Build
if (-not $in.programs) { return }
if ($in.in_place) { return Update-InPlace $in.claim }

$prefix, $old = $in.claim.path, $null
if (Test-There $prefix) {
    $old = $in.claim.whole_to
    if ($in.previous -and -not @(Get-Strangers $in.claim)) {
        # For the clean-up, which will not know how an unsealed env was shown to be ours.
        if ($in.claim.older_than) { Save-Seal $prefix }
        $old = $in.previous
    }
    for ($first, $number = $old, 2; Test-There $old; $number++) { $old = "$first-$number" }
}
$build = @{ format_version = 1; prefix = $prefix; old = $old }
Write-Text $in.journal (ConvertTo-Text $build)
try {
    if ($old) { Move-Aside $prefix $old }
    $passed = $false
    # What is there now, this job has just made. So a failed build is deleted, and not set aside.
    try { $passed = Invoke-Programs } finally { if (-not $passed) { Remove-Path $prefix } }
    if ($passed) {
        Save-Seal $prefix
        Write-Text $in.journal (ConvertTo-Text ($build + @{ record = $in.record }))
    }
} finally { Complete-Build }
