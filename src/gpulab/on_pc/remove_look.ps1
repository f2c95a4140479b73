# Reads the things that gpulab's records name, and Windows' list of installed programs. Changes nothing.
$uninstallKey = 'SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall'
$programs = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey($uninstallKey)
@{
    paths = @(foreach ($wanted in $in.paths) {
        $path = $wanted.path
        if (-not (Test-There $path)) { continue }
        $found = @{ path = $path; link = (Test-Link $path) }
        if ([IO.File]::Exists($path)) { $found.size = ([IO.FileInfo]$path).Length }
        if ($wanted.closely) {
            $found.sddl = (Get-Acl -LiteralPath $path).Sddl
            $found.text = Read-Text $path
            $found.sha256 = Get-Hash $path
            $found.files = @(Get-Files $path)
            $found.folders = @(Get-Folders $path)
        }
        $found
    })
    strangers = @(Get-StrangerNames $in.claims)
    values = @(foreach ($wanted in $in.values) { @{ key = $wanted.key; name = $wanted.name; stored = (Read-Value $wanted.key $wanted.name) } })
    programs = @(if ($programs) {
        foreach ($name in $programs.GetSubKeyNames()) {
            @{ key = "$uninstallKey\$name"; command = [string](Read-Value "$uninstallKey\$name" UninstallString).value }
        }
    })
}
