# Runs once, inside the template. The stand-in cmdlets are compiled, because the Restricted policy loads no script module.
$ErrorActionPreference = 'Stop'

$environment = 'HKLM:\System\CurrentControlSet\Control\Session Manager\Environment'
$path = '%SystemRoot%\system32;%SystemRoot%;%SystemRoot%\System32\Wbem;%SYSTEMROOT%\System32\WindowsPowerShell\v1.0\'
Set-ItemProperty -LiteralPath $environment -Name Path -Type ExpandString -Value $path

$references = @(
    'System.Collections', 'System.Diagnostics.Process', 'System.ComponentModel.Primitives', 'System.Memory',
    'System.Runtime.InteropServices', 'System.Security.Cryptography', 'System.Text.RegularExpressions',
    'System.Threading', 'System.Threading.Thread', 'System.Management.Automation',
    "$PSHOME\Microsoft.Management.Infrastructure.dll"
)
Add-Type -Path C:\Practice\cmdlets\*.cs -ReferencedAssemblies $references -IgnoreWarnings `
    -OutputAssembly "$PSHOME\Modules\Practice\Practice.dll"
