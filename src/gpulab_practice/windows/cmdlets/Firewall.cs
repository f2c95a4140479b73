using System.IO;
using System.Management.Automation;
using Microsoft.Management.Infrastructure;

namespace Practice;

/// <summary>A rule is a file in Rules. It is only recorded, and nothing enforces it.</summary>
public abstract class RuleCmdlet : PSCmdlet
{
    [Parameter(Mandatory = true)] public string Name { get; set; }

    protected string Rule => @"C:\Practice\Rules\" + Name;

    protected bool Exists()
    {
        if (File.Exists(Rule)) return true;
        WriteError(CimError.Of("找不到任何匹配的 MSFT_NetFirewallRule 对象。", NativeErrorCode.NotFound, "CmdletizationQuery_NotFound_InstanceID", ErrorCategory.ObjectNotFound, Name));
        return false;
    }
}

[Cmdlet("New", "NetFirewallRule")]
public sealed class NewNetFirewallRule : RuleCmdlet
{
    [Parameter(Mandatory = true)] public string DisplayName { get; set; }
    [Parameter, ValidateSet("Inbound", "Outbound")] public string Direction { get; set; } = "Inbound";
    [Parameter, ValidateSet("Allow", "Block")] public string Action { get; set; } = "Allow";
    [Parameter, ValidateSet("Any", "Domain", "Private", "Public")] public string Profile { get; set; } = "Any";
    [Parameter] public string Protocol { get; set; } = "Any";
    [Parameter] public string Program { get; set; } = "Any";
    [Parameter] public string[] LocalPort { get; set; } = ["Any"];
    [Parameter] public string[] RemoteAddress { get; set; } = ["Any"];

    protected override void ProcessRecord()
    {
        using var turn = new Turn();
        if (!Machine.Is("elevated"))
            WriteError(Machine.Denied(Name));
        else if (File.Exists(Rule))
            WriteError(CimError.Of("当文件已存在时，无法创建该文件。", NativeErrorCode.AlreadyExists, "0x800700b7", ErrorCategory.ResourceExists, Name));
        else
        {
            Directory.CreateDirectory(Path.GetDirectoryName(Rule));
            File.WriteAllLines(Rule,
            [
                "direction=" + Direction, "action=" + Action, "protocol=" + Protocol, "program=" + Program,
                "ports=" + string.Join(',', LocalPort), "from=" + string.Join(',', RemoteAddress),
            ]);
            WriteObject(Machine.Row("Name", Name, "DisplayName", DisplayName));
        }
    }
}

[Cmdlet("Get", "NetFirewallRule")]
public sealed class GetNetFirewallRule : RuleCmdlet
{
    protected override void ProcessRecord()
    {
        if (Exists()) WriteObject(Machine.Row("Name", Name));
    }
}

[Cmdlet("Remove", "NetFirewallRule")]
public sealed class RemoveNetFirewallRule : RuleCmdlet
{
    protected override void ProcessRecord()
    {
        using var turn = new Turn();
        if (!Machine.Is("elevated")) WriteError(Machine.Denied(Name));
        else if (Exists()) File.Delete(Rule);
    }
}
