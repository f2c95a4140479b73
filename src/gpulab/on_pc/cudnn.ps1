# Job: replaces a toolkit's cuDNN with the one in a zip. Files go by their extension, which covers every layout.
Add-Type -AssemblyName System.IO.Compression.FileSystem
$zip = [IO.Compression.ZipFile]::OpenRead($in.zip)
try {
    $places = @{}
    foreach ($place in $in.places) { $places[$place.extension] = $place.folder }
    # The header that tells the version goes first and comes last, so that half a copy never passes for a whole one.
    $entries = @($zip.Entries | Where-Object { $places[[IO.Path]::GetExtension($_.Name)] } |
        Sort-Object { [Array]::IndexOf([string[]]$in.version_headers, $_.Name) })
    if (-not $entries) { throw "$($in.zip) holds no cuDNN" }
    Move-Strangers $in.claim
    foreach ($header in $in.version_headers) { Remove-Path "$($in.root)\include\$header" }
    Remove-OwnFiles $in.claim

    $in.record.items = @($entries | ForEach-Object { "$($places[[IO.Path]::GetExtension($_.Name)])\$($_.Name) $($_.Length)" })
    Save-Record $in.record
    foreach ($entry in $entries) {
        $name = "$($places[[IO.Path]::GetExtension($entry.Name)])\$($entry.Name)"
        $target = "$($in.root)\$name"
        New-Parent $target
        [IO.Compression.ZipFileExtensions]::ExtractToFile($entry, "$target.gpulab.new", $true)
        Add-ToSeal $in.root (Get-Stamp $name ([IO.FileInfo]"$target.gpulab.new"))
        Move-Aside $target
        Invoke-Patiently { [IO.File]::Move("$target.gpulab.new", $target) }
    }
} finally { $zip.Dispose() }
